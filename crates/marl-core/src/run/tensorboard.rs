//! A learning curve as TensorBoard's events: protocol buffers, each in a checksummed record.

use std::path::{Path, PathBuf};

use marl_files::Error;
use prost::Message;

use super::Metrics;

/// TensorBoard looks for this in a name, and reads files in the order of their names.
const STEM: &str = "events.out.tfevents";
/// The status that has TensorBoard forget what it has read of the run.
const START: i32 = 1;

/// It has no time, so that a run's files repeat bit for bit.
#[derive(Message)]
struct Event {
    #[prost(int64, tag = "2")]
    step: i64,
    #[prost(string, optional, tag = "3")]
    file_version: Option<String>,
    #[prost(message, optional, tag = "5")]
    summary: Option<Summary>,
    #[prost(message, optional, tag = "7")]
    session: Option<Session>,
}

#[derive(Message)]
struct Session {
    #[prost(int32, tag = "1")]
    status: i32,
}

#[derive(Message)]
struct Summary {
    #[prost(message, repeated, tag = "1")]
    scalars: Vec<Scalar>,
}

#[derive(Message)]
struct Scalar {
    #[prost(string, tag = "1")]
    tag: String,
    #[prost(float, optional, tag = "2")]
    value: Option<f32>,
}

/// Starts a file with these points, after those among a `folder`'s `files`, and returns it to append to.
/// The earlier files stay as they are, because TensorBoard may be reading them.
pub(super) fn restart(
    folder: &Path,
    files: &[PathBuf],
    points: impl Iterator<Item = Metrics>,
) -> Result<PathBuf, Error> {
    let number = |file: &Path| {
        file.extension()
            .filter(|_| file.file_stem().is_some_and(|stem| stem == STEM))?
            .to_str()?
            .parse::<u32>()
            .ok()
    };
    let next =
        files.iter().filter_map(|file| number(file)).max().map_or(0, |last| u64::from(last) + 1);
    let version = Event { file_version: Some("brain.Event:2".into()), ..Event::default() };
    let start = Event { session: Some(Session { status: START }), ..Event::default() };
    let records =
        [record(&version), record(&start)].into_iter().chain(points.map(|point| scalars(&point)));
    let path = folder.join(format!("{STEM}.{next:06}"));
    marl_files::write(&path, Vec::from_iter(records.flatten()))?;
    Ok(path)
}

/// Every measure of a point.
pub(super) fn scalars(point: &Metrics) -> Vec<u8> {
    let scalar =
        |name: &str| Some(Scalar { tag: name.into(), value: Some(point.value(name)? as f32) });
    let summary = Summary { scalars: point.names().filter_map(scalar).collect() };
    record(&Event { step: point.steps() as i64, summary: Some(summary), ..Event::default() })
}

fn record(event: &Event) -> Vec<u8> {
    let checksum =
        |bytes| crc32c::crc32c(bytes).rotate_right(15).wrapping_add(0xa282_ead8).to_le_bytes();
    let body = event.encode_to_vec();
    let length = (body.len() as u64).to_le_bytes();
    [&length[..], &checksum(&length), &body, &checksum(&body)].concat()
}
