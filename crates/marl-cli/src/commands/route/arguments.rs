//! The flags of `marl route`.

use std::path::{Path, PathBuf};

use clap::Args;
use marl_cli::count;
use tspd_env::{Amount, Options, TruckMetric};

use crate::commands::reading::{self, Reading};

#[derive(Args)]
pub struct Route {
    /// A CSV of stops, a matrix, TSPLIB, an Agatz or Poikonen file, or an instance on each line
    pub(super) file: PathBuf,
    /// How long to search each instance [default: 1 for each 500 stops, from 1 to 30]
    #[arg(long, value_name = "S", group = "method")]
    pub(super) seconds: Option<f64>,
    /// Search for this many attempts instead, which repeats exactly
    #[arg(long, value_name = "N", group = "method", value_parser = count::<u64>)]
    pub(super) iterations: Option<u64>,
    /// Use the learned solver instead: `pretrained`, a run folder or a policy file
    #[arg(long, value_name = "NAME|DIR", group = "method")]
    pub(super) policy: Option<PathBuf>,
    /// Check and price the tours in this file instead: from --json, or an Agatz solution
    #[arg(long, value_name = "FILE", group = "method")]
    pub(super) tour: Option<PathBuf>,
    /// With --policy: take the best of N drawn tours, not the greedy one
    #[arg(long, value_name = "N", value_parser = count::<usize>)]
    #[arg(requires = "policy", conflicts_with_all = ["seconds", "iterations", "tour"])]
    pub(super) samples: Option<usize>,
    /// With --policy: improve its tour by 2-opt and relocation
    #[arg(long, requires = "policy", conflicts_with_all = ["seconds", "iterations", "tour"])]
    pub(super) polish: bool,
    /// With --tour: keep its order, and choose the best flights for that
    #[arg(long, requires = "tour", conflicts_with_all = ["seconds", "iterations", "policy"])]
    pub(super) split: bool,
    /// Fixes the chances
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = count::<u64>)]
    pub(super) seed: u64,
    /// Solve only this one of the file's instances, counted from 1
    #[arg(long, value_name = "N", value_parser = count::<usize>)]
    pub(super) instance: Option<usize>,
    /// Print one JSON object for each instance
    #[arg(long)]
    pub(super) json: bool,
    /// Draw a map, of the first instance if there are several
    #[arg(long, value_name = "FILE")]
    pub(super) svg: Option<PathBuf>,
    /// With --svg: replace the file even if it is not a map from this command
    #[arg(long, requires = "svg")]
    pub(super) force: bool,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    sheet: SheetArguments,
    #[command(flatten)]
    rules: RuleArguments,
}

#[derive(Args)]
#[command(next_help_heading = reading::HEADING)]
struct SheetArguments {
    /// The column of the stops' names [default: `name`, `stop`, `Store Name` and the like]
    #[arg(long, value_name = "COLUMN")]
    name: Option<String>,
    /// The column of latitudes. If --longitude names the same one, each cell holds both
    #[arg(long, value_name = "COLUMN")]
    latitude: Option<String>,
    /// The column of longitudes
    #[arg(long, value_name = "COLUMN")]
    longitude: Option<String>,
    /// The unit of x and y: km, m, mi, degrees (x is the longitude) or none
    #[arg(long, value_name = "UNIT")]
    xy_unit: Option<String>,
    /// Plan without the rows that have no place
    #[arg(long)]
    skip_unplaced: bool,
    /// Accept stops that lie over 1,000 km from the rest
    #[arg(long)]
    allow_far_stops: bool,
}

#[derive(Args)]
#[command(
    next_help_heading = "Rules (with units such as 40km/h, 12km or 2min if the stops have any, else bare numbers)"
)]
struct RuleArguments {
    /// The depot's name [default: the row marked or named as the depot, else the first]
    #[arg(long, value_name = "NAME")]
    depot: Option<String>,
    /// A CSV of driving times between the stops, by name or in their order
    #[arg(long, value_name = "FILE")]
    truck_times: Option<PathBuf>,
    /// The unit of a matrix, if it does not state it: min, s or h
    #[arg(long, value_name = "UNIT")]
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
    /// The longest time from take-off to landing, waiting included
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
    /// The truck may come to a stop again [default: except in TSPLIB's files]
    #[arg(long, conflicts_with_all = ["no_loops", "no_revisits"])]
    revisits: bool,
    /// Do without the drone
    #[arg(long)]
    truck_only: bool,
}

impl Route {
    pub(super) fn options(&self) -> Options {
        let (sheet, rules) = (&self.sheet, &self.rules);
        let metric = |name: &str| {
            if name == "manhattan" { TruckMetric::Manhattan } else { TruckMetric::Straight }
        };
        let forbids_revisits = rules.no_loops || rules.no_revisits;
        Options {
            dialect: self.reading.dialect(),
            name: sheet.name.clone(),
            latitude: sheet.latitude.clone(),
            longitude: sheet.longitude.clone(),
            xy_unit: sheet.xy_unit.clone(),
            skip_unplaced: sheet.skip_unplaced,
            allow_far_stops: sheet.allow_far_stops,
            truck_only: rules.truck_only,
            depot: rules.depot.clone(),
            truck_times: rules.truck_times.clone(),
            truck_times_unit: rules.truck_times_unit.clone(),
            truck_speed: rules.truck_speed.clone(),
            drone_speed: rules.drone_speed.clone(),
            truck_metric: rules.truck_metric.as_deref().map(metric),
            range: rules.range.clone(),
            flight_limit: rules.flight_limit.clone(),
            launch_time: rules.launch_time.clone(),
            landing_time: rules.landing_time.clone(),
            truck_stop_time: rules.stop_time.clone(),
            drone_stop_time: rules.drone_stop_time.clone(),
            round_down: rules.round_down,
            loops: rules.no_loops.then_some(false),
            revisits: (rules.revisits || forbids_revisits).then_some(rules.revisits),
        }
    }

    /// Every file that it reads.
    pub(super) fn inputs(&self) -> Vec<&Path> {
        let others = [&self.rules.truck_times, &self.tour, &self.policy].into_iter().flatten();
        [&self.file].into_iter().chain(others).map(PathBuf::as_path).collect()
    }
}
