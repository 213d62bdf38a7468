//! A matrix of the truck's legs, beside the stops or alone.

use super::*;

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

/// The truck's time for each leg, row after row.
fn times(instance: &Instance) -> Vec<f64> {
    let stops = instance.stops().len();
    (0..stops * stops).map(|leg| instance.truck_time(leg / stops, leg % stops)).collect()
}

const ONE_WAY: [f64; 9] = [0.0, 5.0, 8.0, 6.0, 0.0, 4.0, 9.0, 3.0, 0.0];

/// `ONE_WAY` without names, as various programs save it.
const UNNAMED: [&str; 9] = [
    ",0,1,2\n0,0,5,8\n1,6,0,4\n2,9,3,0",
    "\t1\t2\t3\n1\t0\t5\t8\n2\t6\t0\t4\n3\t9\t3\t0",
    "\"\",\"V1\",\"V2\",\"V3\"\n\"1\",0,5,8\n\"2\",6,0,4\n\"3\",9,3,0",
    "0,1,2\n0,5,8\n6,0,4\n9,3,0",
    "0,5,8\n6,0,4\n9,3,0",
    "0;5,0;8\n6;0;4\n9;3;0",
    "0.0e+00 5.0e+00 8.0e+00\n6 0 4\n9 3 0",
    "from,to,time\n0,1,5\n0,2,8\n1,0,6\n1,2,4\n2,0,9\n2,1,3",
    "from,to,time\n1,2,5\n1,3,8\n2,1,6\n2,3,4\n3,1,9\n3,2,3",
];

#[test]
fn half_a_matrix_is_mirrored_and_no_other_leg_is_free() {
    for half in [
        "minutes,Depot,Bakery,School\nDepot,0,5,8\nBakery,0,0,4\nSchool,0,0,0",
        "minutes,Depot,Bakery,School\nDepot,,,\nBakery,5,,\nSchool,8,4,",
        "minutes,School,Depot,Bakery\nSchool,-,8,4\nDepot,-,-,5\nBakery,-,-,-",
        "minutes,Depot,Bakery,School\nDepot,NA,NA,NA\nBakery,5,NA,NA\nSchool,8,4,NA",
        "from,to,minutes\nDepot,Bakery,5\nSchool,Depot,8\nBakery,School,4",
    ] {
        let Contents { instances, notes } = read_all(TOWN, Some(half), truck_only()).unwrap();
        assert_eq!(times(&instances[0]), [0.0, 5.0, 8.0, 5.0, 0.0, 4.0, 8.0, 4.0, 0.0]);
        assert!(notes[0].contains("mirrored"));
        assert_eq!(best_cost(&read_with(half, None, truck_only()).unwrap()), 17.0);
    }
    let gap = "minutes,Depot,Bakery,School\nDepot,0,5,8\nBakery,5,0,0\nSchool,8,4,0";
    assert_says(read_with(TOWN, Some(gap), truck_only()), "from `Bakery` to `School` is 0, but");
    let next_door = TOWN.replace("47.65,-122.35", "47.6201,-122.3");
    assert_eq!(read_with(&next_door, Some(gap), truck_only()).unwrap().truck_time(1, 2), 0.0);
}

#[test]
fn a_matrix_without_names_follows_the_stops_order() {
    let minutes = Options { truck_times_unit: Some("min".into()), ..Options::default() };
    for matrix in UNNAMED {
        assert_eq!(
            times(&read_with(TOWN, Some(matrix), minutes.clone()).unwrap()),
            ONE_WAY,
            "{matrix}"
        );
        assert_says(read_with(TOWN, Some(matrix), Options::default()), "`--truck-times-unit`");
        assert!(
            read_with(&format!("{TOWN}Farm,47.6,-122.3"), Some(matrix), minutes.clone()).is_err()
        );
    }
    let titled = format!("Times,,\n{}", UNNAMED[4]);
    assert_says(read_with(TOWN, Some(&titled), minutes.clone()), "4 rows and 3 columns");
    // Ids that match the labels come before the order, and are not given up for one that is missing.
    let with_ids = |ids: [&str; 3]| {
        let text =
            TOWN.replace("Depot", ids[0]).replace("Bakery", ids[1]).replace("School", ids[2]);
        read_with(&text, Some(UNNAMED[0]), minutes.clone())
    };
    assert_eq!(with_ids(["2", "0", "1"]).unwrap().truck_time(0, 1), 9.0);
    assert_eq!(times(&with_ids(["1", "2", "3"]).unwrap()), ONE_WAY);
    assert_says(with_ids(["2", "0", "7"]), "no column for the stop `7`");

    let skip = Options { skip_unplaced: true, ..minutes };
    let two = read_with(&TOWN.replace("47.62,-122.3", ","), Some(UNNAMED[0]), skip).unwrap();
    assert_eq!(times(&two), [0.0, 8.0, 9.0, 0.0]);
}

#[test]
fn the_truck_needs_only_a_matrix() {
    for matrix in UNNAMED {
        assert_eq!(times(&read_with(matrix, None, truck_only()).unwrap()), ONE_WAY, "{matrix}");
        assert_says(read_with(matrix, None, Options::default()), "give `--truck-only`");
    }
    let named = "minutes,a,Depot,c\na,0,5,8\nDepot,6,0,4\nc,9,3,0";
    let stopping = Options { truck_stop_time: Some("60s".parse().unwrap()), ..truck_only() };
    let alone = read_with(named, None, stopping).unwrap();
    assert_eq!((alone.depot(), alone.units()), (1, Units::Minutes));
    // 6 + 8 + 3 one way round, and two stops.
    assert_eq!(best_cost(&alone), 19.0);
    assert!(alone.check_points("a map").is_err());
    assert_says(
        read_with(&format!("{named}\nd,1,1,1"), None, truck_only()),
        "4 rows and 3 columns",
    );
    // At 30 km/h, a kilometre takes two minutes.
    let distances = read_with(&named.replace("minutes", "km"), None, truck_only()).unwrap();
    assert_eq!(best_cost(&distances), 34.0);
    let headed = read_with("a,b,c\n0,5,8\n6,0,4\n9,3,0", None, truck_only()).unwrap();
    assert_eq!((names(&headed), times(&headed)), (vec!["a", "b", "c"], ONE_WAY.into()));

    for stops in ["name\na\nDepot\nc", "name,x,y\na,0,0\nDepot,1,0\nc,0,1"] {
        assert_eq!(times(&read_with(stops, Some(named), truck_only()).unwrap()), ONE_WAY);
        assert!(read_with(stops, Some(named), Options::default()).is_err());
    }
}

#[test]
fn a_matrix_that_is_labelled_by_id_follows_the_ids_and_not_the_order() {
    let stops = "id,Store Name,x (km),y (km)\n3,Hub,0,0\n4,Inn,,\n1,Bakery,1,0\n2,School,0,1";
    let matrix = "minutes,1,2,3\n1,0,4,6\n2,3,0,9\n3,5,8,0";
    let skip = Options { skip_unplaced: true, ..Options::default() };
    for stops in [stops.to_owned(), stops.replace("id,", "Store ID,")] {
        let read = read_with(&stops, Some(matrix), skip.clone()).unwrap();
        assert_eq!(names(&read), ["Hub", "Bakery", "School"]);
        assert_eq!(times(&read), ONE_WAY);
    }
    let by_id = Options { depot: Some("1".into()), ..skip };
    assert_says(read_with(stops, None, by_id), "`--name`");
}

#[test]
fn a_list_is_read_from_its_column_of_times() {
    let minutes = Options { truck_times_unit: Some("min".into()), ..truck_only() };
    let legs = [("Depot,Bakery", 5), ("Depot,School", 8), ("Bakery,School", 4)];
    for (header, row, heading) in [
        ("origin,destination,distance,duration", "ENDS,900,TIME", "`duration`"),
        ("from,to,length,travelTime", "ENDS,900,TIME", "`travelTime`"),
        (",from,to,value", "7,ENDS,TIME", "`value`"),
    ] {
        let rows =
            legs.map(|(ends, time)| row.replace("ENDS", ends).replace("TIME", &time.to_string()));
        let list = format!("{header}\n{}", rows.join("\n"));
        let Contents { instances, notes } = read_all(TOWN, Some(&list), minutes.clone()).unwrap();
        assert_eq!(best_cost(&instances[0]), 17.0, "{header}");
        assert!(notes[0].contains(heading), "{notes:?}");
    }
}

#[test]
fn a_matrix_alone_names_a_free_leg_and_is_told_from_numbered_columns_of_places() {
    let notes = |matrix| read_all(matrix, None, truck_only()).unwrap().notes.concat();
    assert!(notes("min,a,b,c\na,0,5,8\nb,5,0,0\nc,8,4,0").contains("0 from `b` to `c`"));
    assert_eq!(notes("min,a,b,c\na,0,5,8\nb,5,0,4\nc,8,4,0"), "");
    let places = ",0,1\n0,47.6,-122.33\n1,47.62,-122.3\n2,47.65,-122.35";
    assert_says(read_with(places, None, Options::default()), "`--latitude` and `--longitude`");
}
