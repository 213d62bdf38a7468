//! `marl route`

mod arguments;
mod map;
mod method;

use std::io::{self, BufWriter, Write};

use anyhow::Result;
use marl_cli::{Meter, note};
use tspd_env::{Contents, Plan};

pub use arguments::Route;
use method::Method;

pub fn route(arguments: &Route) -> Result<()> {
    let Contents { instances, notes } = read(arguments)?;
    map::check(arguments, &instances[0])?;
    let method = Method::choose(arguments, &instances)?;
    notes.iter().for_each(note);

    let meter = Meter::start()?;
    // Only the search can stop early with a tour, so elsewhere Ctrl-C ends the process.
    if !matches!(method, Method::Search) {
        meter.finish();
    }
    let count = instances.len();
    let mut out = BufWriter::new(io::stdout());
    let mut total = 0.0;
    for (index, instance) in instances.iter().enumerate() {
        let observer = |spent: f64| {
            let message = || format!("instance {} of {count}", index + 1);
            meter.update((index as f64 + spent) / count as f64, message)
        };
        let (solution, seconds) = method.solve(arguments, index, instance, observer)?;
        let plan = Plan { instance, solution: &solution };
        total += solution.cost;
        let text = if arguments.json {
            let mut object = plan.to_json();
            object["seconds"] = seconds.as_secs_f64().into();
            object.to_string()
        } else if count == 1 {
            plan.to_string()
        } else {
            format!("{:3}. {}", index + 1, plan.headline())
        };
        // A closed pipe must not cost the map, nor a full disk the timetable.
        let drawn = if index == 0 { map::write(arguments, plan) } else { Ok(()) };
        let printed = meter.suspend(|| writeln!(out, "{text}").and_then(|()| out.flush()));
        drawn?;
        printed?;
        if observer(1.0).is_break() {
            meter.exit_interrupted("Stopped early, with the best tour so far.");
        }
    }
    meter.finish();
    if count > 1 && !arguments.json {
        let mean = total / count as f64;
        writeln!(out, "The mean is {mean:.3}. --instance N shows a timetable.")?;
    }
    Ok(out.flush()?)
}

fn read(arguments: &Route) -> Result<Contents> {
    let mut contents = tspd_env::read(&arguments.file, &arguments.options())?;
    if let Some(number) = arguments.instance {
        marl_core::settings::within("--instance", number, 1..=contents.instances.len())?;
        contents.instances = vec![contents.instances.swap_remove(number - 1)];
    }
    Ok(contents)
}
