//! TSPLIB, and the formats of the drone benchmarks.

use super::*;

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
fn the_least_of_agatzs_limits_holds_for_the_legs_until_a_flag_replaces_it() {
    let stops = "1.0\n0.5\n3\n0 0 depot\n10 0 a\n0 10 b";
    for limits in ["#MAXFLY 5\n#MAXFLY 50\n", "#MAXFLY 50\n#MAXFLY 5\n#MAXFLY Infinity\n"] {
        let rules = *instance(&format!("{limits}{stops}")).rules();
        assert_eq!((rules.flight_limit, rules.flight_time), (5.0, FlightTime::Legs));
    }
    let options = Options { flight_limit: Some("9".parse().unwrap()), ..Options::default() };
    let rules = *read_with(&format!("#MAXFLY 5\n{stops}"), None, options).unwrap().rules();
    assert_eq!((rules.flight_limit, rules.flight_time), (9.0, FlightTime::Aloft));
}

fn tsplib(kind: &str, sections: &str) -> String {
    format!("NAME: t\nTYPE: TSP\nDIMENSION: 3\nEDGE_WEIGHT_TYPE: {kind}\n{sections}\nEOF\n")
}

const NODES: &str = "NODE_COORD_SECTION\n1 0 0\n2 3 4\n3 6 0";

#[test]
fn each_of_tsplibs_metrics_follows_its_formula() {
    let flat = "NODE_COORD_SECTION\n1 0 0\n2 -3.2 4.4\n3 6 0";
    let solid = "NODE_COORD_SECTION\n1 0 0 0\n2 -2 3 6.2\n3 6 0 0";
    for (kind, nodes, distance) in [
        ("EUC_2D", flat, 5.0),
        ("CEIL_2D", flat, 6.0),
        ("MAN_2D", flat, 8.0),
        ("MAX_2D", flat, 4.0),
        ("EUC_3D", solid, 7.0),
        ("MAN_3D", solid, 11.0),
        ("MAX_3D", solid, 6.0),
    ] {
        assert_eq!(instance(&tsplib(kind, nodes)).truck_time(1, 0), distance, "{kind}");
    }
}

#[test]
fn a_tsplib_tour_comes_to_each_node_once() {
    let text = tsplib("EXPLICIT", "EDGE_WEIGHT_FORMAT: UPPER_ROW\nEDGE_WEIGHT_SECTION\n1 1 100");
    assert_eq!(best_cost(&read_with(&text, None, truck_only()).unwrap()), 102.0);
    let revisits = Options { revisits: Some(true), ..truck_only() };
    assert_eq!(best_cost(&read_with(&text, None, revisits).unwrap()), 4.0);
}

#[test]
fn tsplibs_sections_are_read_as_specified_or_refused_by_name() {
    let plain = instance(&tsplib("EUC_2D", NODES));
    assert_eq!(instance(&tsplib("EUC_2D", "NODE_COORD_SECTION\n2 3 4\n3 6 0\n1 0 0")), plain);
    assert_eq!(instance(&tsplib("EUC_2D", &format!("{NODES}\nCOMMENT: late"))), plain);
    for depot in ["DEPOT_SECTION\n2\n-1", "DEPOT_SECTION : 2 -1"] {
        assert_eq!(instance(&tsplib("EUC_2D", &format!("{NODES}\n{depot}"))).depot(), 1);
    }
    let one_way = "EDGE_WEIGHT_FORMAT: FULL_MATRIX\nEDGE_WEIGHT_SECTION\n-1 1 2\n2 1e99 1\n1 2 -1";
    assert_eq!(
        best_cost(&read_with(&tsplib("EXPLICIT", one_way), None, truck_only()).unwrap()),
        3.0
    );

    for (kind, sections, expected) in [
        (
            "EUC_2D",
            format!("{NODES}\nEDGE_DATA_SECTION\n1 2\n-1"),
            "line 9: `EDGE_DATA_SECTION` is not",
        ),
        (
            "EUC_2D",
            format!("{NODES}\nFIXED_EDGES_SECTION\n1 2\n-1"),
            "`FIXED_EDGES_SECTION` is not",
        ),
        ("EUC_2D", format!("{NODES}\nDEMAND_SECTION\n1 0"), "`DEMAND_SECTION` is not"),
        ("EUC_2D", format!("{NODES}\nDEPOT_SECTION\n1\n2\n-1"), "several depots"),
        ("EUC_2D", format!("{NODES}\nDEPOT_SECTION\n4\n-1"), "the depot is 4"),
        ("EUC_2D", NODES.replace("\n3 ", "\n2 "), "line 8: node 2 comes twice"),
        ("EUC_2D", NODES.replace("NODE_COORD", "DISPLAY_DATA"), "has no NODE_COORD_SECTION"),
        ("XRAY1", NODES.to_owned(), "`XRAY1` is not supported"),
    ] {
        assert_says(read_with(&tsplib(kind, &sections), None, Options::default()), expected);
    }
}
