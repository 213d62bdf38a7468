//! A learning curve as TensorBoard's events: protocol buffers, each in a checksummed record.

use prost::Message;

use super::Metrics;

/// TensorBoard looks for `tfevents` in a name.
pub(super) const EVENTS: &str = "events.out.tfevents.marl";

/// It has no time, so that a run's files repeat bit for bit.
#[derive(Message)]
struct Event {
    #[prost(int64, tag = "2")]
    step: i64,
    #[prost(string, optional, tag = "3")]
    file_version: Option<String>,
    #[prost(message, optional, tag = "5")]
    summary: Option<Summary>,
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

/// What a file starts with.
pub(super) fn header() -> Vec<u8> {
    record(&Event { file_version: Some("brain.Event:2".into()), ..Event::default() })
}

/// Every measure of a point.
pub(super) fn scalars(point: &Metrics) -> Vec<u8> {
    let scalar =
        |name: &str| Some(Scalar { tag: name.into(), value: Some(point.value(name)? as f32) });
    let summary = Summary { scalars: point.names().filter_map(scalar).collect() };
    record(&Event { step: point.steps() as i64, file_version: None, summary: Some(summary) })
}

fn record(event: &Event) -> Vec<u8> {
    let checksum =
        |bytes| crc32c::crc32c(bytes).rotate_right(15).wrapping_add(0xa282_ead8).to_le_bytes();
    let body = event.encode_to_vec();
    let length = (body.len() as u64).to_le_bytes();
    [&length[..], &checksum(&length), &body, &checksum(&body)].concat()
}
