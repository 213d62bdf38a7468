//! The colours of plots and replays.

use marl_core::scene::Colour;

pub(crate) type Rgb = [u8; 3];

const NEUTRAL: Rgb = [0x6b, 0x72, 0x80];
const TEAMS: [Rgb; 4] =
    [[0x1d, 0x4e, 0xd8], [0xdc, 0x26, 0x26], [0x04, 0x78, 0x57], [0x1f, 0x29, 0x37]];
const SERIES: [Rgb; 12] = [
    [0x00, 0x72, 0xb2],
    [0xe6, 0x9f, 0x00],
    [0x00, 0x9e, 0x73],
    [0xcc, 0x79, 0xa7],
    [0x7c, 0x3a, 0xed],
    [0xd5, 0x5e, 0x00],
    [0x56, 0xb4, 0xe9],
    [0x65, 0x7a, 0x0d],
    [0x1f, 0x29, 0x37],
    [0x88, 0x22, 0x55],
    [0x99, 0x99, 0x99],
    [0x8c, 0x56, 0x4b],
];

pub(crate) fn rgb(colour: Colour) -> Rgb {
    match colour {
        Colour::Neutral => NEUTRAL,
        Colour::Team(index) => TEAMS[index % TEAMS.len()],
        Colour::Series(index) => SERIES[index % SERIES.len()],
    }
}

pub(crate) fn css(colour: Colour) -> String {
    let [red, green, blue] = rgb(colour);
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// A name with its colour.
#[derive(Clone, Debug)]
pub(crate) struct LegendEntry {
    pub name: String,
    pub colour: String,
}
