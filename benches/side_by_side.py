"""Times our benchmarks and their peers by turns, so that both meet the same machine."""

import json
import os
import subprocess
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import median
from typing import Any

ROUNDS = 5


def run_bench(name: str, arguments: list[str]) -> Any:
    """The JSON that a Rust benchmark prints."""
    command = ["cargo", "bench", "--quiet", "--bench", name, "--", *arguments]
    return json.loads(subprocess.check_output(command, cwd=Path(__file__).parents[1]))


def run_marl(*arguments: object) -> list[Any]:
    """The objects that `marl --json` prints. MARL names the program, if it is not the release build."""
    marl = os.environ.get("MARL", Path(__file__).parents[1] / "target/release/marl")
    command = [str(word) for word in (marl, *arguments, "--json")]
    output = subprocess.check_output(command, stderr=subprocess.DEVNULL)
    return [json.loads(line) for line in output.splitlines()]


def milliseconds_each(work: Callable[[], int], seconds: float) -> float:
    """`work` returns how many times it did the job."""
    start, count = time.perf_counter(), 0
    while time.perf_counter() - start < seconds:
        count += work()
    return 1e3 * (time.perf_counter() - start) / count


def timed(work: Callable[[], int]) -> Callable[[], float]:
    """A measurement of `work`, after a warm-up."""

    def measure() -> float:
        milliseconds_each(work, 0.3)
        return milliseconds_each(work, 1.5)

    return measure


def compare(
    title: str, ours: Callable[[], float], peers: Mapping[str, Callable[[], float]]
) -> None:
    """Prints median times, and each peer's over ours with the range of the rounds."""
    our_times: list[float] = []
    times: dict[str, list[float]] = {name: [] for name in peers}
    for _ in range(ROUNDS):
        our_times.append(ours())
        for name, measure in peers.items():
            times[name].append(measure())
    print(f"{title}\n  {'ours':<16}{median(our_times):10.4g} ms")
    for name, theirs in times.items():
        ratios = [their / our for their, our in zip(theirs, our_times, strict=True)]
        spread = f"{min(ratios):.1f}-{max(ratios):.1f}"
        print(
            f"  {name:<16}{median(theirs):10.4g} ms  {median(ratios):.1f}x ({spread})", flush=True
        )
