//! Groups of moving points that keep their identity, by k-means in any number of dimensions.
//!
//! Hand a [`Grouper`] the points at each moment. It starts from the groups that it already has,
//! so a group keeps its id while it moves, and while points appear and vanish.
//!
//! ```
//! use kmeans_grouping::{Grouper, Point, Settings};
//!
//! let mut grouper = Grouper::new(Settings::fixed(2))?;
//! grouper.update(&[Point::at(1, [0.0, 0.0]), Point::at(2, [2.0, 0.0]), Point::at(3, [50.0, 0.0])])?;
//! let pair = grouper.group_of(0).clone();
//! assert_eq!((pair.size, pair.centroid, pair.spread), (2, [1.0, 0.0], 1.0));
//!
//! // The two groups have changed places, and point 1 is gone.
//! grouper.update(&[Point::at(2, [50.0, 0.0]), Point::at(3, [0.0, 0.0])])?;
//! assert_eq!(grouper.group_of(0).id, pair.id);
//! # Ok::<(), kmeans_grouping::Error>(())
//! ```

mod error;
mod first_fit;
mod group;
mod grouper;
mod partition;
mod settings;

pub use error::Error;
pub use group::{Group, GroupId, Point};
pub use grouper::Grouper;
pub use settings::{GroupCount, Settings};
