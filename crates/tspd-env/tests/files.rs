//! Each format of instances, and what is written about a plan.

use tspd_env::*;

fn read_with(text: &str, matrix: Option<&str>, options: Options) -> Result<Instance, String> {
    let folder = tempfile::tempdir().unwrap();
    let save = |name: &str, text: &str| {
        std::fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name)
    };
    let options = Options { truck_times: matrix.map(|text| save("times", text)), ..options };
    let contents = read(&save("stops", text), &options).map_err(|error| error.to_string())?;
    Ok(contents.instances.into_iter().next_back().unwrap())
}

fn instance(text: &str) -> Instance {
    read_with(text, None, Options::default()).unwrap()
}

#[track_caller]
fn assert_says(result: Result<Instance, String>, expected: &str) {
    let message = result.unwrap_err();
    assert!(message.contains(expected), "`{message}` does not say `{expected}`");
}

const CITIES: &str =
    "Name,Lat,Lon\nLondon,51.5074,-0.1278\nParis,48.8566,2.3522\nLille,50.6292,3.0573\n";

#[test]
fn each_benchmark_format_brings_its_rules() {
    let agatz = instance(
        "#MAXFLY 7.5\n#NOVISIT 2\n/* a\nb */ 2\n0.25\n3\n0 0 depot\n3 4 far away\n1 1 near",
    );
    assert_eq!(
        (agatz.truck_time(0, 1), agatz.drone_time(0, 1), agatz.rules().flight_limit),
        (10.0, 1.25, 7.5)
    );
    assert_eq!(agatz.stops()[1], Stop::new("far away", [3.0, 4.0]));
    assert!(!agatz.stops()[2].drone_may_serve);

    let poikonen = instance("/*Number of Nodes*/\n2\n0 0 depot\n3.5 4.4 loc1\n");
    assert_eq!((poikonen.truck_time(0, 1), poikonen.drone_time(0, 1)), (7.0, 2.0));
    assert_eq!(instance("0 0 1 1\n0 0 6 8e0 1 1\n").drone_time(0, 1), 5.0);

    let rounded = instance(
        "NAME: a\nDIMENSION : 2\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n1 0 0\n2 2 2\nEOF",
    );
    assert_eq!(rounded.truck_time(0, 1), 3.0);
    let tabled = "DIMENSION: 3\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: UPPER_ROW\nEDGE_WEIGHT_SECTION\n1 2\n3";
    assert_eq!(
        [(1, 0), (0, 2), (2, 1)].map(|(a, b)| instance(tabled).truck_time(a, b)),
        [1.0, 2.0, 3.0]
    );
}

#[test]
fn degrees_mean_great_circle_kilometres_and_amounts_convert() {
    let amount = |text: &str| Some(text.parse().unwrap());
    let options = Options {
        truck_speed: amount("60 km/h"),
        drone_speed: amount("50m/s"),
        range: amount("6000m"),
        truck_stop_time: amount("90s"),
        depot: Some("paris".into()),
        ..Options::default()
    };
    let cities = read_with(CITIES, None, options).unwrap();
    // London to Paris is 343.6 km.
    assert!((cities.truck_time(0, 1) - 343.6).abs() < 0.1);
    assert!((cities.truck_time(1, 0) - 345.1).abs() < 0.1);
    assert!((cities.drone_time(0, 1) - 343.6 / 3.0).abs() < 0.1);
    assert_eq!((cities.rules().range, cities.rules().flight_limit), (6.0, f64::INFINITY));

    assert_says(
        read_with(CITIES, None, Options { range: amount("12"), ..Options::default() }),
        "needs a unit: km, m or mi",
    );
    assert_says(
        read_with("x,y\n0,0", None, Options { range: amount("1km"), ..Options::default() }),
        "has no units",
    );
    assert_eq!(instance("x (m),y (m)\n0,0\n3000,4000").drone_time(0, 1), 5.0);
}

#[test]
fn the_depot_and_the_drones_customers_are_found_as_people_mark_them() {
    let found = |text: &str| {
        let instance = instance(text);
        let allowed = instance
            .stops()
            .iter()
            .enumerate()
            .filter(|(at, stop)| stop.drone_may_serve && *at != instance.depot());
        (instance.depot(), allowed.map(|stop| stop.0).collect::<Vec<_>>())
    };
    assert_eq!(found("name,x,y\nHome Depot,0,0\nDEPOT,1,1\nb,2,2"), (1, vec![0, 2]));
    assert_eq!(found("x;y;Depot?;Drone OK\n0;0;;Yes\n1;1;;no\n2;2;x;"), (2, vec![0]));
    assert_eq!(found("x,y,type,drone\n0,0,shop,x\n1,1,Depot,\n2,2,shop,"), (1, vec![0]));
    assert_eq!(
        found("name,x,y,kind,drone (y/n)\nDimension Data,0,0,,\nb,1,1,truck only,\nc,2,2,,"),
        (0, vec![2])
    );
    let hub = Options { depot: Some("hub".into()), ..Options::default() };
    assert!(read_with("name,x,y,drone\na,0,0,y\nb,1,1,n\nHub,2,2,", None, hub).is_ok());
    assert_eq!(found("x,y,drone\n0,0,\n1,1,no\n2,2,"), (0, vec![2]));
    assert_eq!(found("x,y,truck only\n0,0,\n1,1,TRUE\n2,2,"), (0, vec![2]));
}

#[test]
fn a_matrix_is_matched_by_name_in_its_stated_unit() {
    let square =
        "seconds,Lille,Rome,paris,London\nParis,60,1,,120\nLondon,180,1,240,0\nLille,0,1,300,360";
    let list = "from,to,time (h)\nParis,Lille,1\nParis,London,2\nLondon,Lille,3\nLondon,Paris,4\nLille,Paris,5\nLille,London,6";
    for (matrix, minutes) in [(square, 1.0), (list, 60.0)] {
        let cities = read_with(CITIES, Some(matrix), Options::default()).unwrap();
        let times = [(1, 2), (1, 0), (0, 2), (0, 1), (2, 1), (2, 0)]
            .map(|(a, b)| cities.truck_time(a, b) / minutes);
        assert_eq!(times, [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    }
    for (old, new, expected) in [
        ("seconds", "", "line 1: the matrix does not state its unit"),
        ("seconds", "minutes (rush hour)", "must name just one unit"),
        ("seconds", "km", "must name just one unit"),
        (",180", ",", "line 3, column `Lille`: this cell is blank"),
        (",180", ",-1", "line 3, column `Lille`: `-1` is not a time"),
        ("paris", "Nice", "no column for the stop `Paris`"),
        ("\nLille", "\nLyon", "no time from `Lille` to `London`"),
    ] {
        assert_says(
            read_with(CITIES, Some(&square.replace(old, new)), Options::default()),
            expected,
        );
    }
}

#[test]
fn a_malformed_file_gets_its_line_named() {
    for (text, expected) in [
        ("name,x,y\na,0,0\nb,,1", "line 3, column `x`: this cell is blank"),
        ("name,lat,lon\na,0,0\nb,95,1", "line 3, column `lat`: 95 is not within 90"),
        ("name,x,y,drone\na,0,0,maybe", "line 2, column `drone`: `maybe` is neither"),
        ("x,y,drone\n0,0,\n1,1,y\n2,2,n\n3,3,", "line 5, column `drone`: this cell is blank"),
        ("x,y,drone ban\n0,0,1", "line 1, column `drone ban`: call this column"),
        ("x,y,drone (not allowed)\n0,0,x", "call this column"),
        ("x (nautical miles),y (nautical miles)\n0,0", "must name just one unit"),
        ("x,y,depot\n0,0,1\n1,1,1", "line 3: this is a second row"),
        ("name,street\na,b", "line 1: the header needs `x` and `y`"),
        ("1\n0.5\n3\n0 0 a\n1 1 b", "line 3: this says 3 stops, but 2 follow"),
        ("1\n0.5\n1000000000\n0 0 a", "line 3: the number of stops is 1000000000"),
        ("1\n0.5\n2\n0 0 a\n1 nan b", "line 5: y is `nan`"),
        ("#NOVISIT 5\n1\n0.5\n1\n0 0 a", "line 1: the stop is 5"),
        ("/* a */\n1\n/* b", "line 3: this comment never ends"),
        ("0 0 1 1\n0 0 1", "line 2: this line has 3 numbers"),
        (
            "DIMENSION: 2\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n1 0 0\n2 x 0",
            "line 5: x is `x`",
        ),
        ("DIMENSION: 1000000000\nEDGE_WEIGHT_TYPE: EXPLICIT", "line 1: the dimension is"),
    ] {
        assert_says(read_with(text, None, Options::default()), expected);
    }
}

#[test]
fn a_timetable_follows_a_hand_calculation_and_a_map_keeps_names_as_text() {
    let options = Options { truck_stop_time: Some("2min".parse().unwrap()), ..Options::default() };
    let instance =
        read_with("name,x (km),y (km)\nHome,0,0\n<b>A&B</b>,4,0\nC,4,3", None, options).unwrap();
    let operations = vec![
        Operation { truck: vec![0, 1], drone: Some(2) },
        Operation { truck: vec![1, 0], drone: None },
    ];
    let solution = Solution { tour: Tour { operations }, cost: 18.0, truck_only_cost: 28.0 };
    assert_eq!(check(&instance, &solution.tour), Ok(solution.cost));
    let plan = Plan { instance: &instance, solution: &solution };
    let expected =
        "The depot is Home (stop 0). Customers: 2, of which the drone may serve 2 and serves 1.
Distances are kilometres, and times are minutes.
The truck's legs are straight lines, not roads.
Rules: truck speed 30 km/h, drone speed 60 km/h, no flight limit, truck's stop 2.0 min.

Time  Event
 0.0  drone takes off at Home
 5.0  drone serves C
 8.0  truck serves <b>A&B</b>
10.0  drone is back on the truck at <b>A&B</b>
18.0  truck is back at Home

The tour takes 18.0 min. The truck alone takes 28.0 min, so this saves 35.7%.";
    assert_eq!(plan.to_string(), expected);
    let map = plan.to_svg().unwrap();
    assert!(map.contains("&#60;b&#62;A&#38;B") && !map.contains("<b>"), "{map}");
}
