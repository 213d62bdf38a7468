"""Times warm-started regrouping beside linfa and scikit-learn, on the same moving points."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from side_by_side import compare, run_bench, timed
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
    compare(f"{points} points, {groups} groups", lambda: bench()["milliseconds"], peers)
    ratios = [first["inertia"] / theirs for theirs in (first["linfa_inertia"], fits[0].inertia_)]
    print(f"  our inertia is {ratios[0]:.4f} of linfa's, and {ratios[1]:.4f} of scikit-learn's")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for size in [(10, 3), (1000, 8), (100_000, 8)]:
            compare_size(*size, Path(folder) / "frames")
