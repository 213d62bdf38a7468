//! A planner's sheet of stops.

use super::*;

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
    assert!(read_with("x,y,drone load\n0,0,2", None, truck_only()).is_ok());
    assert_eq!(found("x,y,drone\n0,0,\n1,1,no\n2,2,"), (0, vec![2]));
    assert_eq!(found("x,y,truck only\n0,0,\n1,1,TRUE\n2,2,"), (0, vec![2]));
}

/// The stops of `TOWN` under another header, each written by `row` from its name and degrees.
fn town(header: &str, row: impl Fn(&str, &str, &str) -> String) -> String {
    let rows = TOWN.lines().skip(1).map(|line| {
        let cells: Vec<_> = line.split(',').collect();
        row(cells[0], cells[1], cells[2]) + "\n"
    });
    format!("{header}\n{}", rows.collect::<String>())
}

fn with_headings(name: &str, latitude: &str, longitude: &str) -> Options {
    let [name, latitude, longitude] = [name, latitude, longitude].map(|text| Some(text.into()));
    Options { name, latitude, longitude, ..Options::default() }
}

#[test]
fn columns_are_found_under_other_headings_or_by_their_flags() {
    let plain = instance(TOWN);
    let apart = |name: &str, lat: &str, lon: &str| format!("{name},{lat},{lon}");
    let paired = |name: &str, lat: &str, lon: &str| format!("{name},\"{lat}, {lon}\"");
    for text in [
        town("Store Name,lat,lon", apart),
        town("stop_name,stop_lat,stop_lon", apart),
        town("siteName,siteLatitude,siteLng", apart),
        town("name,latitude_deg,LONGITUDE_DEG", apart),
        town("id,shop name,lat,lon,long name,flat", |a, b, c| format!("7,{a},{b},{c},x,2")),
        town("name,coordinates", paired),
        town("name,Lat/Long", |name, lat, lon| format!("{name},({lat} {lon})")),
        town("name,lon lat", |name, lat, lon| paired(name, lon, lat)),
        town("name,\"coordinates (lon, lat)\"", |name, lat, lon| paired(name, lon, lat)),
        town("name,WKT", |name, lat, lon| format!("{name},POINT ({lon} {lat})")),
        town("name\tGPS", |name, lat, lon| format!("{name}\t{lat}; {lon}").replace('.', ",")),
    ] {
        assert_eq!(instance(&text), plain, "{text}");
    }

    let german = town("Kunde,Breite,Länge", apart);
    assert_says(read_with(&german, None, Options::default()), "`--latitude` and `--longitude`");
    assert_eq!(
        read_with(&german, None, with_headings("kunde", "Breite", "LÄNGE")),
        Ok(plain.clone())
    );
    assert_says(
        read_with(&german, None, with_headings("Kunde", "B", "Länge")),
        "`--latitude` is `B`",
    );
    let pair = town("Kunde,Ort", paired);
    assert_eq!(read_with(&pair, None, with_headings("Kunde", "Ort", "Ort")), Ok(plain));
    let trips = "from_lat,from_lon,to_lat,to_lon\n1,2,3,4";
    assert_says(read_with(trips, None, Options::default()), "choose with `--latitude`");
    let swapped = town("name,coordinates", |name, lat, lon| paired(name, lon, lat));
    assert_says(read_with(&swapped, None, Options::default()), "head the column `lon lat`");
    // The depot is found even while its column is not known to hold the names.
    assert_eq!(instance("Kunde,x,y\na,0,0\nDepot,1,1").depot(), 1);
}

#[test]
fn degrees_headed_x_and_y_are_read_only_with_a_flag() {
    let unit = |name: &str| Options { xy_unit: Some(name.into()), ..Options::default() };
    let text = town("X,Y,name", |name, lat, lon| format!("{lon},{lat},{name}"));
    assert_says(read_with(&text, None, Options::default()), "`X` and `Y` look like degrees");
    assert_eq!(read_with(&text, None, unit("degrees")), Ok(instance(TOWN)));
    assert_eq!(read_with(&text, None, unit("none")).unwrap().units(), Units::Plain);

    let reversed = town("X,Y,name", |name, lat, lon| format!("{lat},{lon},{name}"));
    assert_says(read_with(&reversed, None, Options::default()), "`--xy-unit degrees`");
    assert_eq!(read_with(&reversed, None, with_headings("name", "X", "Y")), Ok(instance(TOWN)));
    assert_says(read_with(&format!("{text}0,0,Inn"), None, Options::default()), "like degrees");
    for plane in
        ["0.12,0.57\n0.93,0.25", "50,50\n51,52", "12.25,80.5\n70.75,3.5", "500.25,9\n501,9"]
    {
        assert_eq!(instance(&format!("x,y\n{plane}")).units(), Units::Plain);
    }
}

#[test]
fn stops_far_from_a_compact_rest_are_named_unless_they_are_allowed() {
    let allowed = Options { allow_far_stops: true, ..Options::default() };
    // Ten degrees of latitude are 1,112 km.
    for (text, expected) in [
        (format!("{TOWN}Farm,47.6,122.3"), "`Farm` (line 5, at 47.6, 122.3) lies 77"),
        (format!("{TOWN}Farm,57.65,-122.35"), "lies 111"),
        (format!("{TOWN}Farm,47.6,122.3\nMill,-47.6,-122.3"), "km, `Mill` (line 6"),
        (format!("{TOWN}Farm,0,0"), "`--skip-unplaced`"),
        (format!("{TOWN}{}", "Farm,0,0\n".repeat(4)), "(line 8, at 0, 0)"),
        (TOWN.replace("-122.33", "122.33"), "`Depot` (line 2"),
    ] {
        assert_says(read_with(&text, None, Options::default()), expected);
        assert_says(read_with(&text, None, Options::default()), "`--allow-far-stops`");
        assert!(read_with(&text, None, allowed.clone()).is_ok());
    }
    for fine in [
        format!("{TOWN}Farm,55.6,-122.33"),
        "lat,lon\n47.6,-122.3\n34.1,-118.2\n41.9,-87.6\n40.7,-74\n25.8,-80.2".to_owned(),
        "lat,lon\n-16.8,179.9\n-16.7,179.8\n-16.9,-179.9".to_owned(),
    ] {
        assert!(read_with(&fine, None, Options::default()).is_ok(), "{fine}");
    }
}

#[test]
fn stops_that_share_a_name_are_told_apart() {
    let text =
        "name,address,x,y\nHub,1 Dock Rd,0,0\nShop,2 Elm St,1,0\nShop,Mall,2,0\nShop,Mall,3,0";
    let shops = instance(text);
    assert_eq!(
        names(&shops),
        ["Hub", "Shop (2 Elm St)", "Shop (Mall) (stop 2)", "Shop (Mall) (stop 3)"]
    );
    assert_eq!(names(&instance("name,x,y\na,0,0\na,1,1")), ["a (stop 0)", "a (stop 1)"]);
    assert_eq!(names(&instance("1\n0.5\n2\n0 0 a\n1 1 a")), ["a (stop 0)", "a (stop 1)"]);

    let depot = |name: &str| Options { depot: Some(name.into()), ..Options::default() };
    assert_says(read_with(text, None, depot("shop")), "such as `Shop (2 Elm St)`");
    assert_eq!(read_with(text, None, depot("shop (2 elm st)")).unwrap().depot(), 1);
    let saved = |names: [&str; 4]| SavedTour {
        tour: Tour::default(),
        names: Some(names.map(String::from).into()),
    };
    assert!(saved(["Hub", "Shop", "Shop", "Shop"]).is_for(&shops));
    assert!(saved(["0", "1", "2", "3"]).is_for(&shops));
    assert!(!saved(["Hub", "Shop", "Sho", "Shop"]).is_for(&shops));
}

#[test]
fn rows_without_a_place_are_all_listed_or_skipped() {
    let text = TOWN.replace("Depot", "Kiosk,,\nDepot") + "Inn,#N/A,#N/A\nBar,47.6,\n";
    let listed = "3 of 6 rows have no place: `Kiosk` (line 2), `Inn` (line 6), `Bar` (line 7)";
    assert_says(
        read_with(&text, None, Options::default()),
        &format!("{listed}; `--skip-unplaced`"),
    );

    let skip = Options { skip_unplaced: true, ..Options::default() };
    let contents = read_all(&text, None, skip.clone()).unwrap();
    assert_eq!(contents.instances, [instance(TOWN)]);
    assert_eq!(contents.notes, [format!("{listed}. The tour leaves them out.")]);
    assert_eq!(read_with(&format!("{TOWN}Inn,0,0"), None, skip.clone()), Ok(instance(TOWN)));
    assert_says(
        read_with("name,x,y\nHub,,\na,1,1", None, skip),
        "line 2: the depot, `Hub`, has no",
    );
    let many = format!("{TOWN}{}", "Inn,,\n".repeat(80));
    assert_says(read_with(&many, None, Options::default()), "(line 54) and 30 more");
}

#[test]
fn pairs_of_whole_numbers_are_degrees_only_with_a_flag() {
    let text = "name,coordinates\na,\"(1, 1)\"\nb,\"(2, 1)\"";
    assert_says(read_with(text, None, Options::default()), "`coordinates` has only whole numbers");
    let degrees = read_with(text, None, with_headings("name", "coordinates", "coordinates"));
    // A degree of latitude is 111.2 km, and the drone flies one a minute.
    assert!((degrees.unwrap().drone_time(0, 1) - 111.2).abs() < 0.1);
}
