/// Why a layer could not be built or applied.
#[derive(Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A size that must be at least 1 is zero.
    #[error("the number of {0} must be at least 1")]
    ZeroSize(&'static str),
    /// A setting is out of range.
    #[error("`{name}` is {value}, but must be {allowed}")]
    Setting {
        /// The field.
        name: &'static str,
        /// What it holds.
        value: f32,
        /// What it may hold.
        allowed: &'static str,
    },
    /// An edge names a node that does not exist.
    #[error("edge {index} goes from {} to {}, but there are {sources} sources and {targets} targets, counted from 0", edge.0, edge.1)]
    EdgeOutOfRange {
        /// Its place in the list.
        index: usize,
        /// Its source and target.
        edge: (usize, usize),
        /// The number of sources.
        sources: usize,
        /// The number of targets.
        targets: usize,
    },
    /// A graph is beyond the limit.
    #[error("a graph has at most a billion nodes and a billion edges")]
    TooLarge,
    /// The layer, the graph and the inputs do not belong together.
    #[error("{0}")]
    Mismatch(&'static str),
    /// Saved weights are damaged, or are not this layer's.
    #[error("cannot load the weights: {0}")]
    Weights(String),
    /// The device could not return a tensor.
    #[error("the device failed: {0}")]
    Device(String),
    /// A tensor does not fit the layer or the other tensors.
    #[error("`{tensor}` has the shape {found:?}, but must have {expected:?}")]
    Shape {
        /// The argument's name.
        tensor: &'static str,
        /// Its shape.
        found: Vec<usize>,
        /// The shape that would fit.
        expected: Vec<usize>,
    },
}

pub(crate) fn check_size(name: &'static str, size: usize) -> Result<(), Error> {
    if size == 0 { Err(Error::ZeroSize(name)) } else { Ok(()) }
}

pub(crate) fn check_shape<const D: usize>(
    tensor: &'static str,
    found: [usize; D],
    expected: [usize; D],
) -> Result<(), Error> {
    if found == expected {
        return Ok(());
    }
    Err(Error::Shape { tensor, found: found.into(), expected: expected.into() })
}
