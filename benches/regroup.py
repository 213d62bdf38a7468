"""Times warm-started regrouping beside linfa and scikit-learn, on the same moving points."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from side_by_side import compare, heading, run_bench, timed
from sklearn.cluster import KMeans


def compare_size(points: int, groups: int, path: Path) -> None:
    bench = partial(run_bench, "regroup", [str(points), str(groups), str(path)])
    first = bench()
    rows = np.fromfile(path).reshape(-1, 2)
    start, frames = rows[:groups], rows[groups:].reshape(-1, points, 2)
    fits: list[Any] = []

    def follow() -> int:
        centroids = start
        for frame in frames:
            fits[:] = [KMeans(groups, init=centroids, n_init=1).fit(frame)]
            centroids = fits[0].cluster_centers_
        return len(frames)

    peers = {"linfa": lambda: float(bench()["linfa_milliseconds"]), "scikit-learn": timed(follow)}
    compare(f"{points:,} points, {groups} groups", lambda: bench()["milliseconds"], peers)
    for theirs in (first["linfa_inertia"], fits[0].inertia_):
        assert first["inertia"] / theirs - 1 < 1e-3, "our groups are not as good"


def groups() -> None:
    heading("Regrouping", "One frame")
    with tempfile.TemporaryDirectory() as folder:
        for size in [(10, 3), (1000, 8), (100_000, 8)]:
            compare_size(*size, Path(folder) / "frames")
