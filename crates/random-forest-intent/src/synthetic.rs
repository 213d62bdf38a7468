//! Generated tables. None of them is real data.

use rand::{RngExt, SeedableRng};

use crate::{Column, Dataset, Result, Rng, Table};

/// The study had 15 labelled rows in five classes, one of them with a single row.
pub const STUDY_TRAINING_ROWS: [usize; 5] = [4, 4, 3, 3, 1];
/// And 12 test rows.
pub const STUDY_TEST_ROWS: [usize; 5] = [3, 3, 3, 2, 1];

const NUMBERS: [&str; 6] = ["bearing", "distance", "speed", "heading", "height", "apparent size"];
const CLASSES: [&str; 5] = ["A", "B", "C", "D", "E"];
/// Each class's mean in each number. They are made up, and have no units.
const MEANS: [[f64; 6]; 5] = [
    [3.0, 2.0, 5.0, 3.0, 2.0, 1.5],
    [3.0, 5.0, 2.0, 3.0, 4.5, 4.5],
    [3.0, 2.5, 2.0, 4.5, 2.0, 3.0],
    [3.0, 5.0, 4.5, 2.0, 4.5, 2.5],
    [3.0, 3.5, 3.5, 4.5, 5.5, 1.5],
];

/// A synthetic table with the columns of the study's, and so many rows of each of its five classes.
/// The study's own rows could not be obtained, and results on these say nothing about them.
pub fn intents(rows: &[usize; 5], seed: u64) -> Result<Dataset> {
    let mut rng = Rng::seed_from_u64(seed);
    let classes: Vec<_> =
        (0..5).flat_map(|class| std::iter::repeat_n(class, rows[class])).collect();
    let mut draw = |mean: f64| {
        (100.0 * (mean + rng.random_range(-1.5..1.5) + rng.random_range(-1.0..1.0)).abs()).round()
            / 100.0
    };
    let numbers: [Vec<_>; 6] = std::array::from_fn(|column| {
        classes.iter().map(|&class| draw(MEANS[class][column])).collect()
    });
    let size = |size: &f64| match size {
        ..2.0 => "small",
        ..4.0 => "medium",
        _ => "large",
    };
    let sizes = Column::nominal("size class", numbers[5].iter().map(size));
    let columns =
        NUMBERS.into_iter().zip(numbers).map(|(name, values)| Column::numeric(name, values));
    let class = Column::nominal("synthetic class", classes.iter().map(|&class| CLASSES[class]));
    Dataset::from_parts(Table::new(columns.chain([sizes]).collect())?, class)
}
