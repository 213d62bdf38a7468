//! Stores a `Vec<f32>` as raw little-endian bytes, at the speed of a copy.
//!
//! ```
//! #[derive(serde::Serialize, serde::Deserialize)]
//! struct Weights(#[serde(with = "marl_files::floats")] Vec<f32>);
//!
//! let format = marl_files::Format { name: "weights", version: 1 };
//! let bytes = format.to_bytes(&Weights(vec![0.1, -2.0]));
//! assert_eq!(format.from_bytes::<Weights>(&bytes)?.0, [0.1, -2.0]);
//! # Ok::<(), marl_files::DecodeError>(())
//! ```

use serde::{Deserialize, Deserializer, Serializer};
use serde_bytes::Bytes;

const _: () = assert!(cfg!(target_endian = "little"), "floats are stored as they lie in memory");

/// A MessagePack string of bytes ends at 4 GB.
const FLOATS_PER_PIECE: usize = 1 << 26;

/// For serde's `with` attribute.
pub fn serialize<S: Serializer>(values: &[f32], serializer: S) -> Result<S::Ok, S::Error> {
    let pieces = values.chunks(FLOATS_PER_PIECE);
    serializer.collect_seq(pieces.map(|piece| Bytes::new(bytemuck::cast_slice(piece))))
}

/// For serde's `with` attribute.
pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<f32>, D::Error> {
    let pieces = Vec::<&Bytes>::deserialize(deserializer)?;
    let mut values = Vec::with_capacity(pieces.iter().map(|piece| piece.len() / 4).sum());
    for piece in pieces {
        values.extend(piece.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)));
    }
    Ok(values)
}
