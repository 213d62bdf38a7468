/// Why a layer could not be built or applied.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A size that must be at least 1 is zero.
    #[error("the number of {0} must be at least 1")]
    ZeroSize(&'static str),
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
