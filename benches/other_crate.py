"""The same jobs from a crate outside the workspace, with default flags and allocator."""

import json
import shutil
import subprocess
from functools import partial

from runs import SMALL_SAC
from side_by_side import ROOT, built, compare, heading, ours
from updates import LEARNERS

JOBS = {
    **{
        f"{name}'s update": ["update", key, *shared]
        for key, (name, _, shared, _) in LEARNERS.items()
    },
    "SAC on `pendulum`, 3,000 steps": ["train", *SMALL_SAC, "run.steps=3000"],
    "One action, 2 x 256": ["act", "sac", "--preset=paper"],
    "1,000 steps of `spread`": ["game", "spread"],
}


def measure(program: str, job: list[str]) -> float:
    return float(json.loads(subprocess.check_output([program, *job]))["milliseconds"])


def outside() -> None:
    folder = ROOT / "benches/outside"
    shutil.copy(ROOT / "Cargo.lock", folder)
    manifest, target = f"--manifest-path={folder}/Cargo.toml", f"--target-dir={ROOT}/target"
    program = built("build", "--release", manifest, target)
    heading("From another crate", "Job")
    for title, job in JOBS.items():
        compare(title, ours(*job), {"outside": partial(measure, program, job)})
