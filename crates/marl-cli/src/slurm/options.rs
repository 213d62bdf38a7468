//! What users may ask of `sbatch`.

use std::env;

use anyhow::{Result, bail, ensure};
use clap::Args;
use marl_cli::count_within;

/// The options that would leave an array that cannot be followed, by their long and short names.
const RESERVED: [(&str, char); 4] =
    [("array", 'a'), ("clusters", 'M'), ("quiet", 'Q'), ("wait", 'W')];
/// The other short options that take no value, so that more options may follow in the same word.
const SWITCHES: &str = "hHOsvV";

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "With --launcher slurm")]
pub struct Options {
    /// The partition [default: the cluster's]
    #[arg(long, value_name = "NAME")]
    partition: Option<String>,
    /// The limit for each task, as sbatch takes it, such as 30 or 2:00:00 [default: the partition's]
    #[arg(long, value_name = "TIME")]
    time: Option<String>,
    /// Cores for each task [default: 1]
    #[arg(long, value_name = "N", value_parser = count_within::<u16>(1..=1024))]
    cpus: Option<u16>,
    /// With `--device gpu`, the GPUs for each task, which trains on one [default: 1]
    #[arg(long, value_name = "[TYPE:]N")]
    gpus: Option<String>,
    /// The most tasks that run at the same time
    #[arg(long, value_name = "N", value_parser = count_within::<u16>(1..=u64::MAX))]
    at_once: Option<u16>,
    /// Any other option of sbatch, such as --sbatch=--mem=4G; may be repeated
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true)]
    sbatch: Vec<String>,
}

impl Options {
    /// Refuses what would be ignored, or would leave an array that cannot be followed.
    pub fn check(&self, device: &str) -> Result<()> {
        for option in &self.sbatch {
            ensure!(
                option.starts_with('-'),
                "`{option}` is no option; write it as in `--sbatch=--mem=4G`"
            );
            if let Some(name) = reserved_in(option) {
                bail!("`{option}` is sbatch's `--{name}`, which cannot be used with a sweep");
            }
        }
        ensure!(
            env::var_os("SBATCH_CLUSTERS").is_none(),
            "SBATCH_CLUSTERS would send the job where it cannot be followed; unset it, and run this on that cluster"
        );
        ensure!(
            self.gpus.is_none() || device == "gpu",
            "the tasks would not train on the `--gpus`; add `--device gpu`"
        );
        Ok(())
    }

    pub fn cpus(&self) -> u16 {
        self.cpus.unwrap_or(1)
    }

    pub fn for_sbatch(&self, tasks: usize, device: &str) -> Vec<String> {
        let at_once = self.at_once.map(|most| format!("%{most}")).unwrap_or_default();
        let gpus = self.gpus.as_deref().or((device == "gpu").then_some("1"));
        let options = [
            Some(format!("--array=0-{}{at_once}", tasks - 1)),
            Some(format!("--cpus-per-task={}", self.cpus())),
            self.partition.as_ref().map(|name| format!("--partition={name}")),
            self.time.as_ref().map(|time| format!("--time={time}")),
            gpus.map(|gpus| format!("--gres=gpu:{gpus}")),
        ];
        options.into_iter().flatten().chain(self.sbatch.clone()).collect()
    }
}

/// The reserved option in a word of `sbatch`'s, which takes any start of a long name, and short
/// options joined to each other and to a value.
fn reserved_in(word: &str) -> Option<&'static str> {
    let found = match word.strip_prefix("--") {
        Some(long) => {
            let name = long.split(['=', ' ']).next()?;
            RESERVED.iter().find(|(known, _)| known.starts_with(name))
        }
        None => {
            let letter = word.chars().skip(1).find(|letter| !SWITCHES.contains(*letter))?;
            RESERVED.iter().find(|(_, known)| *known == letter)
        }
    };
    found.map(|(name, _)| *name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reserved_option_is_known_in_every_spelling() {
        for word in [
            "--array=1",
            "--arr=1",
            "-a",
            "-a0-3",
            "-Mother",
            "--cluster=b",
            "-vW",
            "-HQ",
            "--wait",
        ] {
            assert!(reserved_in(word).is_some(), "{word}");
        }
        for word in [
            "--mem=4G",
            "--wait-all-nodes=1",
            "--cluster-constraint=a",
            "-Jname",
            "-vAlab",
            "--qos=a",
        ] {
            assert_eq!(reserved_in(word), None, "{word}");
        }
    }

    #[test]
    fn each_option_is_one_word_and_the_gpu_is_asked_for_when_it_is_used() {
        let plain = Options::default();
        assert_eq!(plain.for_sbatch(3, "cpu"), ["--array=0-2", "--cpus-per-task=1"]);
        assert_eq!(plain.for_sbatch(1, "gpu")[2], "--gres=gpu:1");
        let (gpus, sbatch) = (Some("big:2".into()), vec!["--comment=a b".into()]);
        let options = Options { gpus, sbatch, at_once: Some(4), ..plain };
        let expected = ["--array=0-8%4", "--cpus-per-task=1", "--gres=gpu:big:2", "--comment=a b"];
        assert_eq!(options.for_sbatch(9, "gpu"), expected);
    }
}
