"""Reads a run with TensorBoard's own reader, and compares it with metrics.jsonl.

python tests/scalars.py RUN
"""

import json
import math
import sys
from pathlib import Path

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

run = Path(sys.argv[1])
points = [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]
events = EventAccumulator(str(run)).Reload()
names = {name for point in points for name in point if not name.endswith("_ci")}
assert set(events.Tags()["scalars"]) == names - {"steps", "episodes", "updates"}
assert len(points) > 2 and "critic_loss" in names

for name in events.Tags()["scalars"]:
    expected = [point for point in points if name in point]
    for event, point in zip(events.Scalars(name), expected, strict=True):
        assert event.step == point["steps"]
        assert math.isclose(event.value, point[name], rel_tol=1e-6), (name, event, point)
print(f"TensorBoard reads all {len(points)} points.")
