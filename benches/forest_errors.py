"""The forests' errors on every table with a nominal class, each library at its defaults.

    python benches/forest_errors.py FOLDER

FOLDER holds uci, weka and satimage. All libraries get the same columns and the same ten folds,
under five seeds. The peers take half an hour, so their results are kept in target/forest-errors.
"""

import hashlib
import json
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
import sklearn
import tables
from scipy import stats
from side_by_side import ROOT, run_bench
from sklearn.ensemble import RandomForestClassifier

KEPT = ROOT / "target" / "forest-errors"
# Every other table has its class last.
CLASSES = {"wine": "class"}
# WEKA has one thread, and takes too long on larger tables.
WEKAS_MOST_ROWS = 4000

Folds = list[list[int]]
Peer = Callable[[Any, Folds, int], int]


def scikit_learn(table: Any, folds: Folds, seed: int) -> int:
    records = tables.one_hot(table.iloc[:, :-1])
    classes = table.iloc[:, -1].cat.codes.to_numpy()
    wrong = 0
    for fold in folds:
        others = np.setdiff1d(np.arange(len(table)), fold)
        forest = RandomForestClassifier(random_state=seed).fit(records[others], classes[others])
        wrong += int((forest.predict(records[fold]) != classes[fold]).sum())
    return wrong


def weka(table: Any, folds: Folds, seed: int) -> int:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "table.arff"
        tables.write_arff(table, file)
        rows = [",".join(map(str, fold)) for fold in folds]
        return int(tables.weka("WekaFolds.java", file, seed, *rows))


def percent_wrong(peer: Peer, table: Any, folds: Folds, seed: int) -> float:
    job = json.dumps([peer.__name__, sklearn.__version__, table.to_csv(), folds, seed])
    kept = KEPT / hashlib.sha256(job.encode()).hexdigest()
    if not kept.exists():
        KEPT.mkdir(parents=True, exist_ok=True)
        kept.write_text(str(peer(table, folds, seed)))
    return 100 * int(kept.read_text()) / len(table)


def with_interval(errors: Any) -> str:
    """The mean over the seeds, with Student's 95% interval."""
    return f"{mean(errors):.2f} ±{stats.t.ppf(0.975, len(errors) - 1) * stats.sem(errors):.2f}"


def main(folder: Path) -> None:
    # For each peer and table: our errors and the peer's, by seed.
    pairs: dict[Peer, list[Any]] = {scikit_learn: [], weka: []}
    files = [file for part in ("weka", "uci", "satimage") for file in (folder / part).iterdir()]
    for file in sorted(files, key=lambda file: file.stem):
        table = tables.read(file)
        target = CLASSES.get(file.stem, table.columns[-1])
        if table[target].dtype != "category":
            continue
        ours = run_bench("forest_errors", [file, target])
        table = table[[*ours["columns"], target]]
        cells = [file.stem, f"{len(table):,}", f"{mean(ours['errors']):.1f}", "", ""]
        for place, peer in enumerate(pairs, start=3):
            if peer is not weka or len(table) <= WEKAS_MOST_ROWS:
                by_seed = enumerate(ours["folds"])
                theirs = [percent_wrong(peer, table, folds, seed) for seed, folds in by_seed]
                pairs[peer].append([ours["errors"], theirs])
                cells[place] = f"{mean(theirs):.1f}"
        print(f"| {' | '.join(cells)} |", flush=True)
    for peer, errors in pairs.items():
        our_means, their_means = np.mean(errors, axis=0)
        print(
            f"{len(errors)} tables: ours {with_interval(our_means)},",
            f"{peer.__name__} {with_interval(their_means)},",
            f"the difference {with_interval(our_means - their_means)}",
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
