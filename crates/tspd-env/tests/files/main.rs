//! Each format of instances, and what is written about a plan.

mod benchmarks;
mod matrices;
mod plans;
mod stops;

use tspd_env::*;

const CITIES: &str =
    "Name,Lat,Lon\nLondon,51.5074,-0.1278\nParis,48.8566,2.3522\nLille,50.6292,3.0573\n";

/// Three stops in one town.
const TOWN: &str = "name,lat,lon\nDepot,47.6,-122.33\nBakery,47.62,-122.3\nSchool,47.65,-122.35\n";

fn read_all(text: &str, matrix: Option<&str>, options: Options) -> Result<Contents, String> {
    let folder = tempfile::tempdir().unwrap();
    let save = |name: &str, text: &str| {
        std::fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name)
    };
    let options = Options { truck_times: matrix.map(|text| save("times", text)), ..options };
    read(&save("stops", text), &options).map_err(|error| error.to_string())
}

/// A file's last instance.
fn read_with(text: &str, matrix: Option<&str>, options: Options) -> Result<Instance, String> {
    Ok(read_all(text, matrix, options)?.instances.pop().unwrap())
}

#[track_caller]
fn instance(text: &str) -> Instance {
    read_with(text, None, Options::default()).unwrap()
}

fn names(instance: &Instance) -> Vec<&str> {
    instance.stops().iter().map(|stop| stop.name.as_str()).collect()
}

fn truck_only() -> Options {
    Options { truck_only: true, ..Options::default() }
}

fn best_cost(instance: &Instance) -> f64 {
    Search::iterations(2000).solve(instance).unwrap().cost
}

#[track_caller]
fn assert_says(result: Result<Instance, String>, expected: &str) {
    let message = result.unwrap_err();
    assert!(message.contains(expected), "`{message}` does not say `{expected}`");
}

#[test]
fn a_malformed_file_gets_its_line_named() {
    for (text, expected) in [
        ("name,x,y\na,0,0\nb,1o,1", "line 3, column `x`: `1o` is not a number"),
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
