//! Where a tour comes from: the search, the learned solver or a file.

use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use marl_core::DeviceKind;
use marl_core::run::{RunFolder, StoredPolicy};
use tspd_env::learn::{Decoding, Solver, pretrained};
use tspd_env::{Instance, Limit, Search, Solution, Tour, check, split};

use super::Route;

/// The default time grows with the stops, within these seconds.
const STOPS_A_SECOND: f64 = 500.0;
const DEFAULT_SECONDS: [f64; 2] = [1.0, 30.0];

pub enum Method {
    Search,
    Learned(Box<Solver>),
    /// A tour for each instance.
    Given(Vec<Tour>),
}

impl Method {
    pub fn choose(arguments: &Route, instances: &[Instance]) -> Result<Self> {
        Ok(match (&arguments.tour, &arguments.policy) {
            (Some(path), _) => Self::Given(given_tours(path, arguments.instance, instances)?),
            (_, Some(policy)) => Self::Learned(solver(policy, arguments)?.into()),
            (None, None) => Self::Search,
        })
    }

    /// Solves the instance with this `index`, and says how long its tour took to find.
    pub fn solve(
        &self,
        arguments: &Route,
        index: usize,
        instance: &Instance,
        observer: impl Fn(f64) -> ControlFlow<()> + Sync,
    ) -> Result<(Solution, Duration)> {
        let started = Instant::now();
        let truck_alone = Search { seed: arguments.seed, ..Search::quick(instance) };
        match self {
            Self::Search => {
                let solution = search(arguments, instance).solve_with(instance, observer)?;
                Ok((solution, started.elapsed()))
            }
            Self::Learned(solver) => {
                let tour = solver.solve(instance)?;
                let seconds = started.elapsed();
                Ok((truck_alone.compare(instance, tour)?, seconds))
            }
            Self::Given(tours) => {
                let given = tours[index].clone();
                let tour = if arguments.split { best_flights(instance, given) } else { given };
                let solution =
                    truck_alone.compare(instance, tour).with_context(|| match tours.len() {
                        1 => "the tour breaks a rule".to_owned(),
                        _ => format!("tour {} breaks a rule", index + 1),
                    })?;
                Ok((solution, started.elapsed()))
            }
        }
    }
}

fn search(arguments: &Route, instance: &Instance) -> Search {
    let [least, most] = DEFAULT_SECONDS;
    let usual_seconds = (instance.stops().len() as f64 / STOPS_A_SECOND).clamp(least, most);
    let seconds = Limit::Seconds(arguments.seconds.unwrap_or(usual_seconds));
    Search { limit: arguments.iterations.map_or(seconds, Limit::Iterations), seed: arguments.seed }
}

fn solver(policy: &Path, arguments: &Route) -> Result<Solver> {
    let device = DeviceKind::Cpu.open()?;
    let solver = match policy {
        name if name == Path::new("pretrained") => pretrained(&device)?,
        folder if folder.is_dir() => {
            Solver::load(&RunFolder::open(folder)?.policy_path(), &device)?
        }
        file => Solver::load(file, &device)?,
    };
    Ok(solver.with_decoding(Decoding {
        samples: arguments.samples.unwrap_or_default(),
        polish: arguments.polish,
        seed: arguments.seed,
    }))
}

/// The tours in a file, or of several, the one with the `chosen` number.
fn given_tours(path: &Path, chosen: Option<usize>, instances: &[Instance]) -> Result<Vec<Tour>> {
    let mut saved = tspd_env::read_tours(path)?;
    if let Some(number) = chosen.filter(|&number| saved.len() > 1 && number <= saved.len()) {
        saved = vec![saved.swap_remove(number - 1)];
    }
    let (name, tours, count) = (path.display(), saved.len(), instances.len());
    ensure!(tours == count, "{name}: the tours number {tours}, but the instances {count}");
    ensure!(
        saved.iter().zip(instances).all(|(saved, instance)| saved.is_for(instance)),
        "{name}: this tour was made for other stops, or another order of them, or with \
         another column as `--name`"
    );
    Ok(saved.into_iter().map(|saved| saved.tour).collect())
}

/// The best flights for a tour's order. A split never waits or revisits, so the tour as it is may
/// be the better one.
fn best_flights(instance: &Instance, given: Tour) -> Tour {
    let cost = |tour: &Tour| check(instance, tour).unwrap_or(f64::INFINITY);
    match split(instance, &given.order()) {
        Ok(split) if cost(&split) < cost(&given) => split,
        _ => given,
    }
}
