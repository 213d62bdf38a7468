"""Times our benchmarks and their peers by turns, so that both meet the same machine."""

import json
import os
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from statistics import median
from typing import Any

ROOT = Path(__file__).parents[1]
ROUNDS = int(os.environ.get("ROUNDS", 5))
SECONDS = 0.5

Measure = Callable[[], float]


@cache
def built(*command: str) -> str:
    """The last program that a cargo command builds."""
    lines = subprocess.check_output(["cargo", *command, "-q", "--message-format=json"], cwd=ROOT)
    programs = [json.loads(line).get("executable") for line in lines.splitlines()]
    return str([program for program in programs if program][-1])


def bench(name: str) -> str:
    return os.environ.get(name.upper()) or built("bench", "--no-run", "--bench", name)


def marl() -> str:
    """MARL names the program, if it is not the release build."""
    return os.environ.get("MARL") or built("build", "--release")


def run_bench(name: str, arguments: Sequence[object], seconds: float | None = None) -> Any:
    """The JSON that a Rust benchmark prints."""
    command = [bench(name), *map(str, arguments)]
    return json.loads(subprocess.check_output(command, timeout=seconds))


def run_marl(*arguments: object) -> list[Any]:
    """The objects that `marl --json` prints."""
    command = [marl(), *map(str, arguments), "--json"]
    output = subprocess.check_output(command, stderr=subprocess.DEVNULL)
    return [json.loads(line) for line in output.splitlines()]


def ours(*arguments: object, name: str = "speed") -> Measure:
    return lambda: float(run_bench(name, arguments)["milliseconds"])


def milliseconds_each(work: Callable[[], float], seconds: float) -> float:
    """`work` returns how many times it did the job. It runs at least once."""
    start, count = time.perf_counter(), 0.0
    while not count or time.perf_counter() - start < seconds:
        count += work()
    return 1e3 * (time.perf_counter() - start) / count


def timed(work: Callable[[], float]) -> Measure:
    """A measurement of `work`, after a warm-up."""

    def measure() -> float:
        milliseconds_each(work, SECONDS / 5)
        return milliseconds_each(work, SECONDS)

    return measure


def once(work: Callable[[], object]) -> Callable[[], float]:
    def counted() -> float:
        work()
        return 1

    return counted


def heading(title: str, job: str) -> None:
    print(f"\n### {title}\n\n| {job} | Ours | Peer | Ours is faster by |\n|---|---|---|---|")


def duration(milliseconds: float) -> str:
    unit, size = ("s", 1e3) if milliseconds >= 999.5 else ("ms", 1.0)
    if milliseconds < 0.1:
        unit, size = "µs", 1e-3
    return f"{milliseconds / size:.3g} {unit}"


def print_rows(title: str, our_times: list[float], times: Mapping[str, list[float]]) -> None:
    """Median times, and each peer's over ours with the range of the rounds, as rows of Markdown."""
    start = f"| {title} | {duration(median(our_times))} |"
    for name, theirs in times.items():
        ratios = [their / our for their, our in zip(theirs, our_times, strict=False)]
        digits = int(median(ratios) < 20)
        middle, low, high = (f"{pick(ratios):,.{digits}f}" for pick in (median, min, max))
        spread = f" ({low}-{high})" * (len(ratios) > 1)
        print(f"{start} {name} {duration(median(theirs))} | {middle}x{spread} |", flush=True)
        start = "| | |"
    if not times:
        print(f"{start} none | |", flush=True)


def compare(title: str, our: Measure, peers: Mapping[str, Measure], rounds: int = ROUNDS) -> None:
    our_times: list[float] = []
    times: dict[str, list[float]] = {name: [] for name in peers}
    for _ in range(min(rounds, ROUNDS)):
        our_times.append(our())
        for name, measure in peers.items():
            times[name].append(measure())
    print_rows(title, our_times, times)
