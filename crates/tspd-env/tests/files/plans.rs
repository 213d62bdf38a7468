//! The timetable and the map.

use super::*;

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
    assert!(is_map(map.as_bytes()));
}

#[test]
fn no_flight_in_a_timetable_outlasts_the_limit_and_a_range_is_shown_as_a_distance() {
    let row = |stop: usize| format!("s{stop},{},{}\n", stop * stop % 19, stop * 7 % 13);
    let stops = format!("name,x (km),y (km)\n{}", (0..50).map(row).collect::<String>());
    let amount = |text: &str| Some(text.parse().unwrap());
    let options = Options {
        flight_limit: amount("10min"),
        range: amount("7km"),
        truck_stop_time: amount("5min"),
        drone_stop_time: amount("1min"),
        landing_time: amount("30s"),
        ..Options::default()
    };
    let instance = read_with(&stops, None, options).unwrap();
    let solution = Search::iterations(20_000).solve(&instance).unwrap();
    let timetable = Plan { instance: &instance, solution: &solution }.to_string();
    assert!(timetable.contains("range 7 km, flight limit 10.0 min from take-off to landing"));

    let times_of = |deed: &str| -> Vec<f64> {
        let lines = timetable.lines().filter(|line| line.contains(deed));
        lines.map(|line| line.split_whitespace().next().unwrap().parse().unwrap()).collect()
    };
    let (starts, ends) = (times_of("drone takes off"), times_of("drone is back"));
    assert!(starts.len() > 10 && starts.len() == ends.len());
    // The timetable rounds each time to a tenth of a minute.
    assert!(starts.iter().zip(ends).all(|(start, end)| end - start < 10.11), "{timetable}");
}

#[test]
fn a_depot_that_shares_its_name_is_numbered_once() {
    let instance = instance("name,x,y\nHub,0,0\na,1,1\nHub,0,0");
    let solution = Search::iterations(10).solve(&instance).unwrap();
    let timetable = Plan { instance: &instance, solution: &solution }.to_string();
    assert!(timetable.starts_with("The depot is Hub (stop 0). "), "{timetable}");
}
