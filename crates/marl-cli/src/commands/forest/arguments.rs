//! What `marl forest` accepts.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Args, Subcommand};
use marl_cli::count;
use random_forest_intent::{
    ClassWeights, Criterion, DateFormat, Dialect, Folds, Forest, Notation, Roles, Settings,
    TableFile, Voting,
};

use crate::commands::reading::{HEADING, Reading};

#[derive(Subcommand)]
pub enum Command {
    /// Grow a forest on an ARFF or CSV file, and save it
    Train {
        #[command(flatten)]
        learning: Learning,
        /// The forest's file
        #[arg(long, value_name = "MODEL")]
        out: PathBuf,
        /// Replace MODEL even if it is not a forest
        #[arg(long)]
        force: bool,
        /// Grow only the Kth of N equal parts, to merge later
        #[arg(long, value_name = "K/N", value_parser = part)]
        part: Option<[usize; 2]>,
        #[command(flatten)]
        size: Size,
    },
    /// Print every row as CSV, with its predicted class and the probabilities
    Predict {
        model: PathBuf,
        file: PathBuf,
        #[command(flatten)]
        tables: Tables,
    },
    /// Score a forest on rows whose class is known
    Eval {
        model: PathBuf,
        file: PathBuf,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        tables: Tables,
    },
    /// Score forests by stratified cross-validation
    Cv {
        #[command(flatten)]
        learning: Learning,
        /// A number, or `loo` for leave-one-out [default: 10, or loo on fewer rows]
        #[arg(long, value_name = "N", value_parser = folds)]
        folds: Option<Folds>,
        #[command(flatten)]
        size: Size,
    },
    /// Report on accuracy, recall, discrepancy and time against the number of trees
    Study {
        #[command(flatten)]
        learning: Learning,
        /// Further rows to score forests on
        #[arg(long, value_name = "FILE")]
        test: Option<PathBuf>,
        /// The page to write
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
        /// Replace that file even if marl did not write it
        #[arg(long)]
        force: bool,
        /// A number, or `loo` for leave-one-out [default: loo up to 50 rows, else 10]
        #[arg(long, value_name = "N", value_parser = folds)]
        folds: Option<Folds>,
        /// The forests' sizes [default: 5,30,100,250,450,600,800,1000,3000]
        #[arg(long, value_name = "N,...", value_delimiter = ',')]
        trees: Option<Vec<usize>>,
        /// [default: 1,10,100,200,400,900,1500]
        #[arg(long, value_name = "N,...", value_delimiter = ',')]
        seeds: Option<Vec<u64>>,
    },
    /// Rank the attributes by impurity, and with a file also by permutation
    Importance {
        model: PathBuf,
        /// Rows whose class is known. The training file is scored out of bag
        file: Option<PathBuf>,
        /// The training file's column of weights, if it had one
        #[arg(long, value_name = "COLUMN", requires = "file")]
        weight: Option<String>,
        /// Fixes the shuffle
        #[arg(long, value_name = "N", default_value_t = 0)]
        seed: u64,
        /// Print one JSON object for each attribute
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        tables: Tables,
    },
    /// Print one tree
    Tree {
        model: PathBuf,
        /// Which, counted from 0
        #[arg(long, value_name = "N", default_value_t = 0)]
        index: usize,
        /// Show only this many levels of tests
        #[arg(long, value_name = "N")]
        depth: Option<usize>,
        #[arg(long, value_name = "NAME", default_value = "text", value_parser = ["text", "dot", "svg"])]
        format: String,
    },
    /// Join the parts from `train --part` into the whole forest
    Merge {
        #[arg(required = true)]
        parts: Vec<PathBuf>,
        /// The forest's file
        #[arg(long, value_name = "MODEL")]
        out: PathBuf,
        /// Replace MODEL even if it is not a forest
        #[arg(long)]
        force: bool,
    },
}

#[derive(Args)]
pub struct Size {
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = count::<usize>)]
    trees: usize,
    /// Fixes the forest
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Learning {
    /// An ARFF or CSV file
    pub file: PathBuf,
    /// The column to predict [default: the last]
    #[arg(long, value_name = "COLUMN")]
    class: Option<String>,
    /// Columns not to learn from; may be repeated
    #[arg(long, value_name = "COLUMN,...")]
    ignore: Vec<String>,
    /// Columns of labels, though they look like numbers or dates; may be repeated
    #[arg(long, value_name = "COLUMN,...")]
    nominal: Vec<String>,
    /// Columns to learn from, though they look like ids; may be repeated
    #[arg(long, value_name = "COLUMN,...")]
    keep: Vec<String>,
    /// The column of the rows' weights
    #[arg(long, value_name = "COLUMN")]
    weight: Option<String>,
    /// A factor on a class's rows; may be repeated
    #[arg(long, value_name = "LABEL=WEIGHT", value_parser = class_weight)]
    class_weight: Vec<(String, f64)>,
    /// Give every class the same weight in total
    #[arg(long, conflicts_with = "class_weight")]
    balanced: bool,
    /// `binary` splits labels in two and sends blanks to the better side; `weka` has all of WEKA's
    /// defaults [default: binary, but weka in a study]
    #[arg(long, value_name = "NAME", value_parser = ["binary", "weka"])]
    rules: Option<String>,
    /// Attributes tried at each node [default: the root of their number M, or floor(log2 M) + 1 by WEKA's rules]
    #[arg(long, value_name = "K")]
    attributes: Option<usize>,
    /// Split by Gini's impurity, as the binary rules do by default
    #[arg(long)]
    gini: bool,
    /// Split by information gain, as WEKA's rules do by default
    #[arg(long, conflicts_with = "gini")]
    entropy: bool,
    /// [default: average, but majority in a study]
    #[arg(long, value_name = "NAME", value_parser = ["average", "majority"])]
    voting: Option<String>,
    /// The most tests on the way to a leaf
    #[arg(long, value_name = "N")]
    max_depth: Option<usize>,
    /// The fewest rows in a node that is split
    #[arg(long, value_name = "N", default_value_t = 2)]
    min_split: usize,
    /// The most thresholds tried on a number in a large node; 65535 tries all
    #[arg(long, value_name = "N", default_value_t = 255)]
    thresholds: usize,
    /// Have every tree learn from every row
    #[arg(long)]
    no_bootstrap: bool,
    #[command(flatten)]
    pub tables: Tables,
}

// How the command's tables are written. clap would show a doc comment as the command's own.
#[derive(Args)]
pub struct Tables {
    #[command(flatten)]
    reading: Reading,
    /// A CSV's first row is data. Its columns are called `column 1`, `column 2` and so on
    #[arg(long, help_heading = HEADING)]
    no_header: bool,
    /// A word or number that stands for a missing value, such as NA or -999; may be repeated
    #[arg(long, value_name = "WORD", allow_hyphen_values = true, help_heading = HEADING)]
    missing: Vec<String>,
    /// How dates or times are written, such as %d/%m/%Y; may be repeated
    #[arg(long, value_name = "[COLUMN=]FORMAT", help_heading = HEADING)]
    date_format: Vec<DateFormat>,
}

impl Tables {
    pub fn open(&self, path: &Path) -> Result<TableFile> {
        Ok(TableFile::open_as(path, &self.notation())?)
    }

    /// Also reads its cells as those of the forest's training file were read.
    pub fn open_for(&self, path: &Path, forest: &Forest) -> Result<TableFile> {
        Ok(TableFile::open_for(path, &self.notation(), forest)?)
    }

    fn notation(&self) -> Notation {
        Notation {
            dialect: Dialect { has_header: !self.no_header, ..self.reading.dialect() },
            missing: self.missing.clone(),
            date_formats: self.date_format.clone(),
        }
    }
}

impl Learning {
    pub fn roles(&self) -> Roles {
        let [ignore, nominal, keep] = [&self.ignore, &self.nominal, &self.keep].map(Vec::clone);
        Roles { class: self.class.clone(), weight: self.weight.clone(), ignore, nominal, keep }
    }

    pub fn settings(&self, base: Settings) -> Settings {
        let voting = |name| if name == "majority" { Voting::Majority } else { Voting::Average };
        let Settings { rules, criterion, .. } = match self.rules.as_deref() {
            Some("weka") => Settings::weka(),
            Some(_) => Settings::default(),
            None => base.clone(),
        };
        Settings {
            rules,
            attributes: self.attributes,
            criterion: match (self.gini, self.entropy) {
                (true, _) => Criterion::Gini,
                (_, true) => Criterion::InformationGain,
                _ => criterion,
            },
            voting: self.voting.as_deref().map_or(base.voting, voting),
            max_depth: self.max_depth,
            min_split: self.min_split,
            bootstrap: !self.no_bootstrap,
            class_weights: match self.class_weight.as_slice() {
                _ if self.balanced => ClassWeights::Balanced,
                [] => ClassWeights::Equal,
                given => ClassWeights::Given(given.to_vec()),
            },
            thresholds: self.thresholds,
            ..base
        }
    }
}

impl Size {
    pub fn settings(&self) -> Settings {
        Settings { trees: self.trees, seed: self.seed, ..Settings::default() }
    }
}

fn folds(text: &str) -> Result<Folds> {
    if text == "loo" {
        Ok(Folds::LeaveOneOut)
    } else {
        text.parse().map(Folds::Stratified).context("give a number or `loo`")
    }
}

fn part(text: &str) -> Result<[usize; 2]> {
    let numbers =
        text.split_once('/').and_then(|(own, all)| Some([own.parse().ok()?, all.parse().ok()?]));
    numbers.filter(|&[own, all]| (1..=all).contains(&own)).context("give K/N, with K from 1 to N")
}

fn class_weight(text: &str) -> Result<(String, f64)> {
    let pair = text
        .rsplit_once('=')
        .and_then(|(label, weight)| Some((label.to_owned(), weight.parse().ok()?)));
    pair.context("give LABEL=WEIGHT")
}
