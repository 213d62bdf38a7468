//! What stops and columns are called.

use std::collections::HashMap;

use crate::Stop;

/// A message lists at most this many stops.
pub(super) const MOST_LISTED: usize = 50;

/// The letters of a heading without its case, its blanks and marks, and any unit in brackets.
fn key_letters(heading: &str) -> impl Iterator<Item = char> {
    let bare = heading.chars().take_while(|letter| !matches!(letter, '(' | '['));
    bare.filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase)
}

/// A heading or a name as it is compared: `Drone OK? (y/n)` becomes `droneok`.
pub(super) fn key(heading: &str) -> String {
    key_letters(heading).collect()
}

/// Whether the [`key`] of `text` is `expected`.
pub(super) fn has_key(text: &str, expected: &str) -> bool {
    key_letters(text).eq(expected.chars())
}

/// Adds something in brackets to each name that several stops share: the stop's entry in `details`,
/// such as its address, and where that is not enough, its number. Returns how many it changed.
pub(super) fn tell_apart(stops: &mut [Stop], details: &[String]) -> usize {
    let namesakes = namesakes_among(stops);
    if namesakes.is_empty() {
        return 0;
    }
    for &stop in &namesakes {
        if let Some(detail) = details.get(stop).filter(|detail| !detail.is_empty()) {
            stops[stop].name += &format!(" ({detail})");
        }
    }
    for stop in namesakes_among(stops) {
        stops[stop].name += &format!(" (stop {stop})");
    }
    namesakes.len()
}

/// Whether `name` is `original`, perhaps with what [`tell_apart`] adds.
pub(super) fn stems_from(name: &str, original: &str) -> bool {
    name.strip_prefix(original).is_some_and(|added| added.is_empty() || added.starts_with(" ("))
}

fn namesakes_among(stops: &[Stop]) -> Vec<usize> {
    let mut counts = HashMap::<&str, usize>::with_capacity(stops.len());
    stops.iter().for_each(|stop| *counts.entry(&stop.name).or_default() += 1);
    if counts.len() == stops.len() {
        return Vec::new();
    }
    (0..stops.len()).filter(|&stop| counts[stops[stop].name.as_str()] > 1).collect()
}

/// The first few of `count` items, such as `a, b and 7 more`.
pub(super) fn listed(items: impl IntoIterator<Item = String>, count: usize) -> String {
    let shown: Vec<_> = items.into_iter().take(MOST_LISTED).collect();
    match count - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
