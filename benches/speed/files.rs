//! Reading users' files.

use anyhow::Result;
use random_forest_intent::{Roles, TableFile};
use serde_json::{Value, json};

use crate::job::Job;

pub fn table(job: &Job) -> Result<Value> {
    let read = || TableFile::open(job.subject.as_ref())?.dataset(&Roles::default());
    Ok(json!({ "milliseconds": job.time(|| Ok(read().map(|_| 1.0)?))? }))
}

pub fn instance(job: &Job) -> Result<Value> {
    let read = || tspd_env::read(job.subject.as_ref(), &tspd_env::Options::default());
    Ok(json!({ "milliseconds": job.time(|| Ok(read().map(|_| 1.0)?))? }))
}
