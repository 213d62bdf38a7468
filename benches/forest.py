"""Our forest beside its peers, with 100 trees on all cores. WEKA needs Java and weka.jar.

`compare.py` runs the timings. For the errors: python benches/forest.py FOLDER
FOLDER holds uci, weka and satimage.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from io import StringIO
from pathlib import Path
from statistics import mean, median
from typing import Any

import numpy as np
import pandas as pd
from side_by_side import heading, print_rows, run_bench, run_marl
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_score, train_test_split

WEKA = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar")
ROUNDS = 3
# A peer that takes longer than this many milliseconds to fit is timed once.
SLOW = 5_000
# smartcore takes over a quarter of an hour on the large table, and is stopped.
LONGEST_SECONDS = 120
SEEDS = range(3)
BREIMAN = {
    "weka/glass.arff": 20.6,
    "uci/breast.w.arff": 2.9,
    "weka/diabetes.arff": 24.2,
    "uci/sonar.arff": 15.9,
    "weka/ionosphere.arff": 7.1,
    "uci/vehicle.arff": 25.8,
    "weka/credit-g.arff": 24.4,
    "uci/segment.arff": 2.1,
    "uci/ecoli.arff": 12.8,
    "weka/vote.arff": 4.1,
    "uci/letter.arff": 3.5,
    "satimage/satimage.csv": 8.6,
}

Result = dict[str, float]


def load(file: Path) -> tuple[Any, Any]:
    """Numbers, with a column for each label of a nominal attribute, and the class's codes."""
    if file.suffix == ".csv":
        table = pd.read_csv(file)
    else:
        rows = re.split(r"(?im)^@data", file.read_text(errors="replace"))[1]
        table = pd.read_csv(StringIO(rows), header=None, comment="%", quotechar="'", na_values="?")
    records = pd.get_dummies(table.iloc[:, :-1]).to_numpy(float)
    return np.ascontiguousarray(records), pd.factorize(table.iloc[:, -1])[0]


def drawn(columns: int) -> int:
    """WEKA's number of attributes at each node, which every library gets."""
    return columns.bit_length()


def write(path: Path, records: Any, classes: Any) -> Path:
    table = pd.DataFrame(records).add_prefix("x").assign(y=classes)
    table.to_csv(path.with_suffix(".csv"), index=False)
    labels = ",".join(str(label) for label in range(classes.max() + 1))
    header = "".join(f"@attribute {name} numeric\n" for name in table.columns[:-1])
    rows = table.to_csv(index=False, header=False)
    path.with_suffix(".arff").write_text(
        f"@relation r\n{header}@attribute y {{{labels}}}\n@data\n{rows}"
    )
    return path


def median_time(work: Callable[[], Any]) -> tuple[Any, float]:
    """As in our own benchmark: the median of as many tries as fit in half a second."""
    times: list[float] = []
    while sum(times) <= 500:
        start = time.perf_counter()
        result = work()
        times.append(1e3 * (time.perf_counter() - start))
    return result, median(times)


def java(*arguments: object) -> str:
    command = [str(word) for word in ("java", "-Xmx8g", "-cp", WEKA, *arguments)]
    return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL)


def contenders(records: Any, classes: Any, folder: Path) -> dict[str, Callable[[], Result]]:
    import sklearnex.ensemble
    import ydf

    train, test, train_y, test_y = train_test_split(records, classes, test_size=0.2, random_state=0)
    files = [write(folder / "train", train, train_y), write(folder / "test", test, test_y)]
    attributes = drawn(records.shape[1])

    def rust(library: str) -> Result:
        arguments = [library, *(f"{file}.csv" for file in files)]
        return dict(run_bench("forest", arguments, LONGEST_SECONDS))

    def python(fit: Callable[[], Any], predict: Callable[[Any], Any]) -> Result:
        model, fitting = median_time(fit)
        predicted, predicting = median_time(lambda: predict(model))
        return {"fit": fitting, "predict": predicting, "accuracy": np.mean(predicted == test_y)}

    def scikit(forest: Any, criterion: str) -> Result:
        model = forest(100, criterion=criterion, max_features=attributes, n_jobs=-1)
        return python(lambda: model.fit(train, train_y), lambda model: model.predict(test))

    def yggdrasil() -> Result:
        ydf.verbose(0)
        learner = ydf.RandomForestLearner(
            label="y",
            num_trees=100,
            max_depth=-1,
            min_examples=1,
            num_candidate_attributes=attributes,
            compute_oob_performances=False,
            num_threads=os.cpu_count(),
        )
        tables = [pd.DataFrame(rows).add_prefix("x") for rows in (train, test)]
        labelled = tables[0].assign(y=train_y)
        return python(
            lambda: learner.train(labelled), lambda m: m.predict_class(tables[1]).astype(int)
        )

    def weka() -> Result:
        source = Path(__file__).with_name("WekaForest.java")
        numbers = java(source, *(f"{file}.arff" for file in files)).split()
        return dict(zip(("fit", "predict", "accuracy"), map(float, numbers), strict=True))

    return {
        "ours": lambda: rust("ours"),
        # It speeds up only Gini; with entropy it falls back on scikit-learn.
        "intelex": lambda: scikit(sklearnex.ensemble.RandomForestClassifier, "gini"),
        "scikit-learn": lambda: scikit(RandomForestClassifier, "gini"),
        "YDF": yggdrasil,
        "smartcore": lambda: rust("smartcore"),
        "WEKA": weka,
    }


def forests(data: Path | None) -> None:
    heading("Random forests", "100 trees")
    large = make_classification(
        125_000, 30, n_informative=15, n_classes=4, flip_y=0.05, random_state=0
    )
    public = [data / "tables" / name for name in list(BREIMAN)[-2:]] if data else []
    tables = {file.stem: load(file) for file in public} | {"100,000 x 30": large}
    wanted = os.environ.get("PEERS")
    for title, (records, classes) in tables.items():
        with tempfile.TemporaryDirectory() as folder:
            libraries = contenders(records, classes, Path(folder))
            results: dict[str, list[Result]] = {
                n: [] for n in libraries if not wanted or n in f"ours {wanted}"
            }
            for _ in range(ROUNDS):
                for name, past in list(results.items()):
                    try:
                        if not past or past[0]["fit"] < SLOW:
                            past.append(libraries[name]())
                    except subprocess.TimeoutExpired:
                        print(f"| {title}, fit | | {name}, stopped at {LONGEST_SECONDS} s | |")
                        del results[name]
        names = {name: f"{name} ({past[0]['accuracy']:.1%})" for name, past in results.items()}
        for job in ("fit", "predict"):
            times = {names[name]: [one[job] for one in past] for name, past in results.items()}
            print_rows(f"{title}, {job}: {names['ours']}", times.pop(names["ours"]), times)


def errors(data: Path) -> None:
    """Percent wrong in 10-fold cross-validation: the mean of three seeds, and their range."""

    def ours(name: str, seed: int) -> float:
        return 100 - 100 * float(
            run_marl("forest", "cv", data / name, "--seed", seed)[0]["accuracy"]
        )

    def scikit(name: str, seed: int) -> float:
        folds = StratifiedKFold(10, shuffle=True, random_state=seed)
        forest = RandomForestClassifier(random_state=seed)
        return 100 - 100 * float(
            cross_val_score(forest, *load(data / name), cv=folds, n_jobs=-1).mean()
        )

    def weka(name: str, seed: int) -> float:
        with tempfile.TemporaryDirectory() as folder:
            file = data / name
            if name.endswith(".csv"):
                file = write(Path(folder) / "table", *load(data / name)).with_suffix(".arff")
            options = ("-I", 100, "-S", seed, "-s", seed, "-t", file, "-o", "-v")
            report = java("weka.classifiers.trees.RandomForest", *options)
        return float(re.findall(r"Incorrectly Classified Instances +\d+ +([\d.]+)", report)[-1])

    for name, published in BREIMAN.items():
        line = f"{Path(name).stem:<12} Breiman {published:4.1f}"
        for library in (ours, weka, scikit):
            # The two large tables vary little, and take the peers minutes.
            is_large = library is not ours and ("letter" in name or "satimage" in name)
            values = [library(name, seed) for seed in SEEDS[: 1 if is_large else None]]
            line += (
                f"  {library.__name__} {mean(values):4.1f} ({min(values):.1f}-{max(values):.1f})"
            )
        print(line, flush=True)


if __name__ == "__main__":
    errors(Path(sys.argv[1]))
