#[path = "../../speed/files.rs"]
mod files;
#[path = "../../speed/games.rs"]
mod games;
#[path = "../../speed/job.rs"]
mod job;
#[path = "../../speed/learners.rs"]
mod learners;

fn main() -> anyhow::Result<()> {
    job::run()
}
