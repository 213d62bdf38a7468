//! A forest's answers.

/// The probability of each class in each row. See the [crate's example](crate).
#[derive(Clone, Debug, PartialEq)]
pub struct Predictions {
    classes: Vec<String>,
    probabilities: Vec<f32>,
}

impl Predictions {
    /// From each row's votes.
    pub(crate) fn new(classes: &[String], mut votes: Vec<f32>) -> Self {
        for row in votes.chunks_exact_mut(classes.len()) {
            let total: f32 = row.iter().sum();
            row.iter_mut().for_each(|vote| *vote /= total);
        }
        Self { classes: classes.to_vec(), probabilities: votes }
    }

    /// The classes, in the order of each row's probabilities.
    pub fn classes(&self) -> &[String] {
        &self.classes
    }

    /// Each row's probabilities.
    pub fn probabilities(&self) -> impl ExactSizeIterator<Item = &[f32]> {
        self.probabilities.chunks_exact(self.classes.len())
    }

    /// Each row's likeliest class, as its place in [`classes`](Self::classes).
    pub fn indices(&self) -> impl ExactSizeIterator<Item = usize> {
        self.probabilities().map(likeliest)
    }

    /// Each row's likeliest class.
    pub fn labels(&self) -> impl ExactSizeIterator<Item = &str> {
        self.indices().map(|class| self.classes[class].as_str())
    }
}

/// The first of the largest.
pub(crate) fn likeliest(votes: &[f32]) -> usize {
    let most = votes.iter().fold(0.0, |most, &vote| if vote > most { vote } else { most });
    votes.iter().position(|&vote| vote == most).unwrap_or_default()
}
