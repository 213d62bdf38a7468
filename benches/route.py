"""Mean tour costs on the published instances, on one thread: python benches/route.py FOLDER PART...

FOLDER holds agatz, bogyrbayeva and tsplib.
The parts are search, optima, truck, learned and ortools.
"""

import csv
import json
import math
import sys
import tempfile
from pathlib import Path
from statistics import mean
from typing import Any

from side_by_side import run_marl

FOLDER = Path(sys.argv[1])
RANDOM = {n: FOLDER / f"bogyrbayeva/random/TSPD_n{n}_instances.txt" for n in (20, 50, 100)}


def route(file: Path, *arguments: object) -> list[Any]:
    return run_marl("route", file, "--threads", 1, *arguments)


def show(title: str, plans: list[Any]) -> None:
    cost, seconds = (mean(plan[key] for plan in plans) for key in ("cost", "seconds"))
    print(f"{title:<44}{cost:10.3f} in {seconds:.4f} s", flush=True)


def search() -> None:
    sets = [
        ("random 20", [RANDOM[20]], [0.05]),
        ("random 50", [RANDOM[50]], [0.1, 0.5]),
        ("random 100", [RANDOM[100]], [0.1, 1.0]),
        ("Amsterdam 50", [FOLDER / "bogyrbayeva/amsterdam/AmsterdamScaled-n50.txt"], [0.5]),
        (
            "Agatz 500",
            [FOLDER / f"agatz/uniform/uniform-{k}-n500.txt" for k in range(5, 15)],
            [2.0],
        ),
    ]
    for title, files, limits in sets:
        for limit in limits:
            arguments = ("--no-loops", "--seconds", limit / 3)
            show(title, [plan for file in files for plan in route(file, *arguments)])


def table(name: str) -> list[dict[str, str]]:
    with (FOLDER / name).open() as file:
        return list(csv.DictReader(file))


def optima() -> None:
    rows = table("agatz_optima.csv")
    costs = [route(FOLDER / row["instance"], "--seconds", 0.2)[0]["cost"] for row in rows]
    found = sum(c < float(row["cost"]) * (1 + 1e-6) for c, row in zip(costs, rows, strict=True))
    print(f"{found} of {len(rows)} optima")


def truck() -> None:
    for row in table("tsplib/optima.csv"):
        [plan] = route(
            FOLDER / "tsplib" / row["file"], "--truck-only", "--no-loops", "--seconds", 1
        )
        print(f"{row['file']:<16}{plan['cost'] / float(row['optimum']) - 1:.2%} above the optimum")


def learned() -> None:
    for nodes, file in RANDOM.items():
        for decoding in ["", "--polish", "--samples 128", "--samples 128 --polish"]:
            plans = route(file, "--no-loops", "--policy", "pretrained", *decoding.split())
            show(f"random {nodes} pretrained {decoding}", plans)


def ortools_tour(numbers: list[float], milliseconds: int) -> list[int]:
    from ortools.constraint_solver import pywrapcp, routing_enums_pb2

    points = list(zip(numbers[::2], numbers[1::2], strict=True))
    model = pywrapcp.RoutingModel(manager := pywrapcp.RoutingIndexManager(len(points), 1, 0))
    lengths = [[round(1000 * math.dist(a, b)) for b in points] for a in points]
    model.SetArcCostEvaluatorOfAllVehicles(model.RegisterTransitMatrix(lengths))
    settings = pywrapcp.DefaultRoutingSearchParameters()
    metaheuristics = routing_enums_pb2.LocalSearchMetaheuristic
    settings.local_search_metaheuristic = metaheuristics.GUIDED_LOCAL_SEARCH
    settings.time_limit.FromMilliseconds(milliseconds)
    solution, path = model.SolveWithParameters(settings), [model.Start(0)]
    while not model.IsEnd(path[-1]):
        path.append(solution.Value(model.NextVar(path[-1])))
    return [manager.IndexToNode(index) for index in path]


def ortools() -> None:
    """OR-Tools' tour for the truck alone, with the best flights for its order."""
    for nodes, file in RANDOM.items():
        milliseconds = 3 * nodes
        with tempfile.TemporaryDirectory() as folder:
            tours = Path(folder) / "tours.json"
            rows = [
                [float(word) for word in line.split()] for line in file.read_text().splitlines()
            ]
            paths = [ortools_tour(row, milliseconds) for row in rows]
            tours.write_text("".join(json.dumps({"operations": [{"truck": p}]}) for p in paths))
            for title, extra in [("alone", []), ("split", ["--split"])]:
                plans = route(file, "--no-loops", "--tour", tours, *extra)
                plans = [plan | {"seconds": milliseconds / 1000} for plan in plans]
                show(f"random {nodes} OR-Tools {title}", plans)
        ours = route(file, "--no-loops", "--truck-only", "--seconds", milliseconds / 10_000)
        show(f"random {nodes} our truck alone", ours)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (search, optima, truck, learned, ortools)}
    for name in sys.argv[2:] or parts:
        parts[name]()
