use nalgebra::SVector;
use serde::{Deserialize, Serialize};

/// Something that moves in `D` dimensions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point<const D: usize> {
    /// What tells it apart from the others, from one update to the next.
    pub id: u64,
    /// Where it is. Groups depend on this alone.
    pub position: [f64; D],
    /// How it moves, in any unit.
    pub velocity: [f64; D],
}

impl<const D: usize> Point<D> {
    /// A point at rest.
    pub fn at(id: u64, position: [f64; D]) -> Self {
        Self { id, position, velocity: [0.0; D] }
    }

    /// The same point with a velocity.
    pub fn moving(self, velocity: [f64; D]) -> Self {
        Self { velocity, ..self }
    }

    #[inline]
    pub(crate) fn place(&self) -> SVector<f64, D> {
        self.position.into()
    }
}

/// A group's name for as long as it exists. A grouper counts from 0 and never reuses one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct GroupId(pub u64);

/// One or more points that lie together.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Group<const D: usize> {
    /// Stays with the group while it moves.
    pub id: GroupId,
    /// The number of members: never zero.
    pub size: usize,
    /// The members' mean position.
    #[serde(with = "coordinates")]
    pub centroid: [f64; D],
    /// The distance from the centroid to the farthest member.
    pub spread: f64,
    /// The members' mean velocity.
    #[serde(with = "coordinates")]
    pub velocity: [f64; D],
}

/// serde knows arrays only up to 32 elements.
mod coordinates {
    use super::*;

    pub fn serialize<S: serde::Serializer, const D: usize>(
        values: &[f64; D],
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        SVector::from(*values).serialize(serializer)
    }

    pub fn deserialize<'de, De: serde::Deserializer<'de>, const D: usize>(
        deserializer: De,
    ) -> Result<[f64; D], De::Error> {
        SVector::deserialize(deserializer).map(Into::into)
    }
}
