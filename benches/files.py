"""Reading tables and instances, and starting up."""

import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from side_by_side import Measure, compare, heading, marl, once, ours, timed


def readers(path: Path) -> dict[str, Measure]:
    libraries = {"pandas": pd.read_csv, "Polars": pl.read_csv}
    return {name: timed(once(partial(read, path))) for name, read in libraries.items()}


def process(*command: str) -> Measure:
    return timed(once(partial(subprocess.check_output, command)))


def files() -> None:
    heading("Files and start-up", "Job")
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for rows in (30_000, 300_000):
            table = pl.DataFrame(rng.normal(size=(rows, 30)).round(5))
            table.with_columns(kind=rng.choice(["oak", "elm", "ash"], rows)).write_csv(path)
            compare(f"A CSV table of {rows:,} x 30", ours("table", path), readers(path))
        for stops in (1000, 10_000):
            places = pl.DataFrame(rng.uniform(4, 5, (stops, 2)).round(6), ["latitude", "longitude"])
            places.with_columns(name=np.char.add("Stop ", np.arange(stops).astype(str))).write_csv(
                path
            )
            compare(f"A CSV of {stops:,} stops", ours("instance", path), readers(path))
        for instances in (100, 1000):
            np.savetxt(path, rng.uniform(0, 100, (instances, 200)), "%.6f")
            peers = {"NumPy": timed(once(partial(np.loadtxt, path)))}
            compare(f"{instances:,} instances of 100 stops", ours("instance", path), peers)
    episode = process(marl(), "eval", "grid", "--policy=pretrained", "--episodes=1")
    compare("Starting `marl`, and one episode of a shipped policy", episode, {}, rounds=3)
