//! Routing instances in every format, with a matrix of times or a tour.
#![no_main]

use tspd_env::{Options, Plan, Result, Search, check, read, read_tours};

fn route(input: &[u8]) -> Result<()> {
    let (stops, other) = marl_fuzz::two_files(input);
    let other = other.as_ref().map(|file| file.path());
    let tours = other.and_then(|path| read_tours(path).ok());
    let truck_times = other.filter(|_| tours.is_none()).map(Into::into);
    let options = Options { truck_times, ..Options::default() };
    // What the defaults refuse may be a matrix alone, or need one of these flags.
    let lenient =
        Options { truck_only: true, skip_unplaced: true, allow_far_stops: true, ..options.clone() };
    let contents = read(stops.path(), &options).or_else(|_| read(stops.path(), &lenient))?;
    for instance in contents.instances.iter().take(2) {
        tours.iter().flatten().for_each(|saved| drop(check(instance, &saved.tour)));
        let solution = Search::iterations(3).solve(instance)?;
        check(instance, &solution.tour).expect("the search keeps the rules");
        let plan = Plan { instance, solution: &solution };
        drop((plan.to_string(), plan.to_svg()));
    }
    Ok(())
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| drop(route(input)));
