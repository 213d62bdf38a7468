/// Why points could not be grouped. A refused call leaves the groups as they were.
#[derive(Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is out of range.
    #[error("`{name}` is {value}, but must be {allowed}")]
    Setting {
        /// The field.
        name: &'static str,
        /// What it holds.
        value: f64,
        /// What it may hold.
        allowed: &'static str,
    },
    /// The point with this id has a NaN, an infinity, or a number whose square would overflow.
    #[error("point {0} has a position or velocity that is not finite, or is beyond 1e100")]
    NotFinite(u64),
    /// Two points have this id.
    #[error("two points have the id {0}")]
    RepeatedId(u64),
}
