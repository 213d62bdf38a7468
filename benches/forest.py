"""Times our forest beside its peers, with 100 trees on all cores. WEKA needs Java and weka.jar."""

import os
import tempfile
import time
from collections.abc import Callable
from math import isqrt
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import pandas as pd
import tables
from side_by_side import heading, print_rows, run_bench
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

ROUNDS = 3
# A peer that takes longer than this many milliseconds to fit is timed once.
SLOW = 5_000
# Two tables of numbers, one of labels, one of ticks and blanks, and one of everything.
PUBLIC = [
    "uci/letter.arff",
    "satimage/satimage.csv",
    "uci/splice.arff",
    "weka/supermarket.arff",
    "weka/hypothyroid.arff",
]
# smartcore and WEKA have one thread, and take minutes on more rows than this.
LARGE = 50_000

Result = dict[str, float]


def median_time(work: Callable[[], Any]) -> tuple[Any, float]:
    """As in our own benchmark: the median of as many tries as fit in half a second."""
    times: list[float] = []
    while sum(times) <= 500:
        start = time.perf_counter()
        result = work()
        times.append(1e3 * (time.perf_counter() - start))
    return result, median(times)


def contenders(table: Any, folder: Path) -> dict[str, Callable[[], Result]]:
    """Ours, YDF and WEKA take labels as they are. The others get a column for each label."""
    import sklearnex.ensemble
    import ydf

    records = tables.one_hot(table.iloc[:, :-1])
    classes = table.iloc[:, -1].cat.codes.to_numpy()
    parts = train_test_split(np.arange(len(table)), test_size=0.2, random_state=0)
    train, test = (records[rows] for rows in parts)
    train_y, test_y = (classes[rows] for rows in parts)
    files = [folder / "train", folder / "test"]
    for file, rows in zip(files, parts, strict=True):
        tables.write_arff(table.iloc[rows], file.with_suffix(".arff"))
        numbers = pd.DataFrame(records[rows]).assign(y=classes[rows])
        numbers.to_csv(file.with_suffix(".csv"), index=False)

    def rust(library: str, suffix: str) -> Result:
        return dict(run_bench("forest", [library, *(file.with_suffix(suffix) for file in files)]))

    def python(fit: Callable[[], Any], predict: Callable[[Any], Any]) -> Result:
        model, fitting = median_time(fit)
        predicted, predicting = median_time(lambda: predict(model))
        return {"fit": fitting, "predict": predicting, "accuracy": np.mean(predicted == test_y)}

    def scikit(forest: Any) -> Result:
        model = forest(100, n_jobs=-1)
        return python(lambda: model.fit(train, train_y), lambda model: model.predict(test))

    def yggdrasil() -> Result:
        ydf.verbose(0)
        attributes = table.iloc[:, :-1].set_axis(range(table.shape[1] - 1), axis=1).add_prefix("x")
        for name in attributes.select_dtypes("category"):
            attributes[name] = attributes[name].astype(object).fillna("")
        learner = ydf.RandomForestLearner(
            label="y",
            num_trees=100,
            max_depth=-1,
            min_examples=1,
            num_candidate_attributes=isqrt(attributes.shape[1]),
            compute_oob_performances=False,
            num_threads=os.cpu_count(),
        )
        labelled, asked = attributes.iloc[parts[0]].assign(y=train_y), attributes.iloc[parts[1]]
        return python(lambda: learner.train(labelled), lambda m: m.predict_class(asked).astype(int))

    def weka() -> Result:
        printed = tables.weka("WekaForest.java", *(file.with_suffix(".arff") for file in files))
        return dict(zip(("fit", "predict", "accuracy"), map(float, printed.split()), strict=True))

    libraries: dict[str, Callable[[], Result]] = {
        "ours": lambda: rust("ours", ".arff"),
        "intelex": lambda: scikit(sklearnex.ensemble.RandomForestClassifier),
        "scikit-learn": lambda: scikit(RandomForestClassifier),
        "YDF": yggdrasil,
    }
    if len(table) <= LARGE:
        libraries["WEKA"] = weka
        if not table.iloc[:, :-1].select_dtypes("category").size:
            libraries["smartcore"] = lambda: rust("smartcore", ".csv")
    return libraries


def synthetic() -> Any:
    records, classes = make_classification(
        125_000, 30, n_informative=15, n_classes=4, flip_y=0.05, random_state=0
    )
    return pd.DataFrame(records).assign(y=pd.Categorical(classes))


def forests(data: Path | None) -> None:
    heading("Random forests", "100 trees")
    files = [data / "tables" / name for name in PUBLIC] if data else []
    public = {file.stem: tables.read(file) for file in files}
    # It is an id.
    public = {name: t.drop(columns="Instance_name", errors="ignore") for name, t in public.items()}
    wanted = os.environ.get("PEERS")
    for title, table in (public | {"100,000 x 30": synthetic()}).items():
        with tempfile.TemporaryDirectory() as folder:
            libraries = contenders(table, Path(folder))
            results: dict[str, list[Result]] = {
                name: [] for name in libraries if not wanted or name in f"ours {wanted}"
            }
            for _ in range(ROUNDS):
                for name, past in results.items():
                    if not past or past[0]["fit"] < SLOW:
                        past.append(libraries[name]())
        names = {name: f"{name} ({past[0]['accuracy']:.1%})" for name, past in results.items()}
        for job in ("fit", "predict"):
            times = {names[name]: [one[job] for one in past] for name, past in results.items()}
            print_rows(f"{title}, {job}: {names['ours']}", times.pop(names["ours"]), times)
