//! Plots, replays and HTML reports. Each is one file that needs no network and no other file.
//!
//! ```
//! use marl_core::scene::{Colour, Scene};
//! use marl_report::{Replay, Report};
//!
//! let scenes = (0..10).map(|step| {
//!     let mut scene = Scene::new("on its way");
//!     scene.arrow([f64::from(step), 0.0], 0.0, Colour::Team(0)).named("walker");
//!     scene
//! });
//! let replay = Replay::new("A walk", scenes.collect());
//!
//! let folder = tempfile::tempdir()?;
//! replay.save(&folder.path().join("walk.gif"))?;
//! Report::new("Walking").with_replay(replay).save(&folder.path().join("report.html"))?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod canvas;
mod error;
mod gif;
mod palette;
mod plot;
mod replay;
mod report;
mod sweep;
mod table;

pub use error::Error;
pub use marl_core::chart::{Chart, Curve, Style};
pub use replay::Replay;
pub use report::Report;
pub use sweep::save_csv;
pub use table::{Cell, Table};
