//! `marl route`

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Args;
use marl_cli::Meter;
use marl_core::DeviceKind;
use marl_core::run::{RunFolder, StoredPolicy};
use tspd_env::learn::{Decoding, Solver, pretrained};
use tspd_env::{Amount, Instance, Limit, Options, Plan, Search, Solution, Tour, TruckMetric};

/// The default time grows with the stops, within these seconds.
const STOPS_A_SECOND: f64 = 500.0;
const DEFAULT_SECONDS: [f64; 2] = [1.0, 30.0];

#[derive(Args)]
pub struct Route {
    /// A CSV of stops, TSPLIB, an Agatz or Poikonen file, or an instance on each line
    file: PathBuf,
    /// How long to search each instance [default: 1 for each 500 stops, from 1 to 30]
    #[arg(long, value_name = "S", group = "method")]
    seconds: Option<f64>,
    /// Search for this many attempts instead, which repeats exactly
    #[arg(long, value_name = "N", group = "method")]
    iterations: Option<u64>,
    /// Use the learned solver instead: `pretrained`, a run folder or a policy file
    #[arg(long, value_name = "NAME|DIR", group = "method")]
    policy: Option<PathBuf>,
    /// Check and price the tours in this file instead: from --json, or an Agatz solution
    #[arg(long, value_name = "FILE", group = "method")]
    tour: Option<PathBuf>,
    /// With --policy: take the best of N drawn tours, not the greedy one
    #[arg(long, value_name = "N", requires = "policy", conflicts_with_all = ["seconds", "iterations", "tour"])]
    samples: Option<usize>,
    /// With --policy: improve its tour by 2-opt and relocation
    #[arg(long, requires = "policy", conflicts_with_all = ["seconds", "iterations", "tour"])]
    polish: bool,
    /// With --tour: keep its order, and choose the best flights for that
    #[arg(long, requires = "tour", conflicts_with_all = ["seconds", "iterations", "policy"])]
    split: bool,
    /// Fixes the chances
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Solve only this one of the file's instances, counted from 1
    #[arg(long, value_name = "N")]
    instance: Option<usize>,
    /// Print one JSON object for each instance
    #[arg(long)]
    json: bool,
    /// Draw a map, of the first instance if there are several
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
    #[command(flatten)]
    rules: RuleArguments,
}

#[derive(Args)]
#[command(
    next_help_heading = "Rules (with units such as 40km/h, 12km or 2min if the stops have any, else bare numbers)"
)]
struct RuleArguments {
    /// The depot's name [default: the row marked or named as the depot, else the first]
    #[arg(long, value_name = "NAME")]
    depot: Option<String>,
    /// The unit of a CSV's x and y: km, m or mi
    #[arg(long, value_name = "UNIT")]
    xy_unit: Option<String>,
    /// A CSV of driving times between the stops, by name
    #[arg(long, value_name = "FILE")]
    truck_times: Option<PathBuf>,
    /// Their unit, if the file does not state it: min, s or h
    #[arg(long, value_name = "UNIT", requires = "truck_times")]
    truck_times_unit: Option<String>,
    /// [default: 30km/h, or 1]
    #[arg(long, value_name = "SPEED")]
    truck_speed: Option<Amount>,
    /// [default: 60km/h, or 2]
    #[arg(long, value_name = "SPEED")]
    drone_speed: Option<Amount>,
    /// How the truck gets from stop to stop
    #[arg(long, value_name = "NAME", value_parser = ["straight", "manhattan"])]
    truck_metric: Option<String>,
    /// The longest distance of one flight, there and on
    #[arg(long, value_name = "LENGTH")]
    range: Option<Amount>,
    /// The longest time of one flight, without waiting
    #[arg(long, value_name = "TIME")]
    flight_limit: Option<Amount>,
    /// The truck's time at each customer
    #[arg(long, value_name = "TIME")]
    stop_time: Option<Amount>,
    /// The drone's time at each customer
    #[arg(long, value_name = "TIME")]
    drone_stop_time: Option<Amount>,
    /// What each launch costs both vehicles
    #[arg(long, value_name = "TIME")]
    launch_time: Option<Amount>,
    /// What each landing costs both vehicles
    #[arg(long, value_name = "TIME")]
    landing_time: Option<Amount>,
    /// Whether each leg's time is rounded down [default: only in Poikonen's files]
    #[arg(long, value_name = "BOOL")]
    round_down: Option<bool>,
    /// The drone never lands where it took off, and the truck never comes to a stop again
    #[arg(long)]
    no_loops: bool,
    /// Only the second of those
    #[arg(long)]
    no_revisits: bool,
    /// Do without the drone
    #[arg(long)]
    truck_only: bool,
}

impl RuleArguments {
    fn options(&self) -> Options {
        let metric = |name: &str| {
            if name == "manhattan" { TruckMetric::Manhattan } else { TruckMetric::Straight }
        };
        Options {
            depot: self.depot.clone(),
            xy_unit: self.xy_unit.clone(),
            truck_times: self.truck_times.clone(),
            truck_times_unit: self.truck_times_unit.clone(),
            truck_speed: self.truck_speed.clone(),
            drone_speed: self.drone_speed.clone(),
            truck_metric: self.truck_metric.as_deref().map(metric),
            range: self.range.clone(),
            flight_limit: self.flight_limit.clone(),
            launch_time: self.launch_time.clone(),
            landing_time: self.landing_time.clone(),
            truck_stop_time: self.stop_time.clone(),
            drone_stop_time: self.drone_stop_time.clone(),
            round_down: self.round_down,
            loops: Some(!self.no_loops),
            revisits: Some(!self.no_loops && !self.no_revisits),
        }
    }
}

enum Method {
    Search,
    Learned(Box<Solver>),
    Given(Vec<Tour>),
}

pub fn route(arguments: &Route) -> Result<()> {
    let (instances, notes) = arguments.instances()?;
    if let Some(svg) = &arguments.svg {
        let inputs = [
            Some(&arguments.file),
            arguments.rules.truck_times.as_ref(),
            arguments.tour.as_ref(),
            arguments.policy.as_ref(),
        ];
        marl_files::check_output_apart(
            svg,
            &inputs.into_iter().flatten().map(PathBuf::as_path).collect::<Vec<_>>(),
        )?;
        ensure!(
            svg.extension().is_some_and(|end| end.eq_ignore_ascii_case("svg")),
            "{}: the name must end in .svg",
            svg.display()
        );
        instances[0].check_points("a map")?;
    }
    let method = arguments.method(&instances)?;
    notes.iter().for_each(|note| eprintln!("{note}"));

    let (meter, mut out, mut total) = (Meter::start()?, BufWriter::new(io::stdout()), 0.0);
    for (index, instance) in instances.iter().enumerate() {
        let observer = |spent: f64| {
            let count = instances.len();
            meter.update((index as f64 + spent) / count as f64, || {
                format!("instance {} of {count}", index + 1)
            })
        };
        // Only the search can stop early with a tour, so elsewhere Ctrl-C ends the process.
        if !matches!(method, Method::Search) {
            meter.finish();
        }
        let started = Instant::now();
        let (solution, seconds) = match &method {
            Method::Search => {
                (arguments.search(instance).solve_with(instance, observer)?, started.elapsed())
            }
            Method::Learned(solver) => {
                let (tour, seconds) = (solver.solve(instance)?, started.elapsed());
                (arguments.priced(instance, tour)?, seconds)
            }
            Method::Given(tours) => {
                let which =
                    if tours.len() > 1 { format!("tour {}", index + 1) } else { "the tour".into() };
                (
                    arguments
                        .priced(instance, tours[index].clone())
                        .context(format!("{which} breaks a rule"))?,
                    started.elapsed(),
                )
            }
        };
        let plan = Plan { instance, solution: &solution };
        total += solution.cost;
        if arguments.json {
            let mut object = plan.to_json();
            object["seconds"] = seconds.as_secs_f64().into();
            writeln!(out, "{object}")?;
        } else if instances.len() == 1 {
            writeln!(out, "{plan}")?;
        } else {
            writeln!(out, "{:3}. {}", index + 1, plan.headline())?;
        }
        meter.suspend(|| out.flush())?;
        if let Some(svg) = arguments.svg.as_ref().filter(|_| index == 0) {
            marl_files::write(svg, plan.to_svg()?)?;
        }
        if observer(1.0).is_break() {
            meter.exit_interrupted("Stopped early, with the best tour so far.");
        }
    }
    meter.finish();
    if instances.len() > 1 && !arguments.json {
        writeln!(
            out,
            "The mean is {:.3}. --instance N shows a timetable.",
            total / instances.len() as f64
        )?;
    }
    Ok(out.flush()?)
}

impl Route {
    fn instances(&self) -> Result<(Vec<Instance>, Vec<String>)> {
        let tspd_env::Contents { mut instances, notes } =
            tspd_env::read(&self.file, &self.rules.options())?;
        if let Some(number) = self.instance {
            marl_core::settings::within("--instance", number, 1..=instances.len())?;
            instances = vec![instances.swap_remove(number - 1)];
        }
        if self.rules.truck_only {
            instances = instances.into_iter().map(Instance::without_drone).collect();
        }
        Ok((instances, notes))
    }

    fn method(&self, instances: &[Instance]) -> Result<Method> {
        if let Some(path) = &self.tour {
            let (mut saved, name) = (tspd_env::read_tours(path)?, path.display());
            if let Some(number) =
                self.instance.filter(|&number| saved.len() > 1 && number <= saved.len())
            {
                saved = vec![saved.swap_remove(number - 1)];
            }
            let (tours, count) = (saved.len(), instances.len());
            ensure!(tours == count, "{name}: the tours number {tours}, but the instances {count}");
            for (saved, instance) in saved.iter().zip(instances) {
                let names = instance.stops().iter().map(|stop| &stop.name);
                ensure!(
                    saved.names.as_ref().is_none_or(|own| own.iter().eq(names)),
                    "{name}: this tour was made for other stops, or another order of them"
                );
            }
            return Ok(Method::Given(saved.into_iter().map(|saved| saved.tour).collect()));
        }
        let Some(policy) = &self.policy else { return Ok(Method::Search) };
        let device = DeviceKind::Cpu.open()?;
        let solver = match policy {
            name if name == Path::new("pretrained") => pretrained(&device)?,
            folder if folder.is_dir() => {
                Solver::load(&RunFolder::open(folder)?.policy_path(), &device)?
            }
            file => Solver::load(file, &device)?,
        };
        let decoding = Decoding {
            samples: self.samples.unwrap_or_default(),
            polish: self.polish,
            seed: self.seed,
        };
        Ok(Method::Learned(solver.with_decoding(decoding).into()))
    }

    fn search(&self, instance: &Instance) -> Search {
        let [least, most] = DEFAULT_SECONDS;
        let seconds = self
            .seconds
            .unwrap_or((instance.stops().len() as f64 / STOPS_A_SECOND).clamp(least, most));
        Search {
            limit: self.iterations.map_or(Limit::Seconds(seconds), Limit::Iterations),
            seed: self.seed,
        }
    }

    fn priced(&self, instance: &Instance, mut tour: Tour) -> Result<Solution> {
        let given = tspd_env::check(instance, &tour);
        // A split never waits or revisits, so the tour as it is may be the better one.
        if self.split
            && let Ok(split) = tspd_env::split(instance, &tour.order())
            && let Ok(cost) = tspd_env::check(instance, &split)
            && !given.is_ok_and(|given| given <= cost)
        {
            tour = split;
        }
        let cost = tspd_env::check(instance, &tour)?;
        let search = Search { seed: self.seed, ..Search::quick(instance) };
        Ok(Solution {
            tour,
            cost,
            truck_only_cost: search.solve(&instance.clone().without_drone())?.cost,
        })
    }
}
