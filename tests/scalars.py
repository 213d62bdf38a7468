"""Follows a run with TensorBoard's own reader, through a resume, and compares it with the metrics.

python tests/scalars.py MARL RUN
"""

import json
import math
import subprocess
import sys
from pathlib import Path

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

marl, run = sys.argv[1], Path(sys.argv[2])


def assert_agrees(events: EventAccumulator, steps: list[int]) -> None:
    points = [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]
    assert [point["steps"] for point in points] == steps
    names = {name for point in points for name in point if not name.endswith("_ci")}
    assert set(events.Reload().Tags()["scalars"]) == names - {"steps", "episodes", "updates"}
    for name in events.Tags()["scalars"]:
        expected = [point for point in points if name in point]
        for event, point in zip(events.Scalars(name), expected, strict=True):
            assert event.step == point["steps"]
            assert math.isclose(event.value, point[name], rel_tol=1e-6), (name, event, point)


subprocess.check_call([marl, "train", "pendulum", "--steps", "2500", "--out", run])
open_all_along = EventAccumulator(str(run))
assert_agrees(open_all_along, [0, 1000, 2000, 2500])
subprocess.check_call([marl, "train", "--resume", run, "--steps", "4000"])
for reader in (open_all_along, EventAccumulator(str(run))):
    assert_agrees(reader, [0, 1000, 2000, 3000, 4000])
print("TensorBoard reads every point, before and after a resume.")
