"""Scale: two processes against one, a million rows in Python, and ten million through the command line.

Memory is the peak resident size of a fresh process. It needs XGBoost, and about 3 GB of temporary disk.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from c3g import Explainer, datasets

TARGET = ">50K"
PIECE = 250_000  # rows written at once


def population(size, seed=0):
    """Adult's people, drawn again with some noise, so that repeated rows do not flatter the search."""
    people, _ = datasets.load("adult")
    rng = np.random.default_rng(seed)
    drawn = people.sample(size, replace=True, random_state=rng, ignore_index=True)
    drawn["fnlwgt"] += rng.integers(0, 1000, size)
    drawn["capital_gain"] += (drawn.capital_gain > 0) * rng.integers(0, 100, size)
    return drawn


def processes(size):
    """Wall-clock time. Starting the workers, and compiling the model in each, is included."""
    from sklearn.compose import make_column_selector, make_column_transformer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder
    from xgboost import XGBClassifier

    people, income = datasets.load("adult")
    text = (
        OneHotEncoder(handle_unknown="ignore", sparse_output=False),
        make_column_selector(dtype_exclude="number"),
    )
    model = make_pipeline(
        make_column_transformer(text, remainder="passthrough"),
        XGBClassifier(n_estimators=100, max_depth=6, n_jobs=1, random_state=0),
    ).fit(people, income == TARGET)
    refused = people[model.predict(people) == 0][:size]
    costs = {}
    for n_jobs in (1, 2):
        explainer = Explainer(model, people, rules=datasets.rules("adult"))
        start = time.perf_counter()
        answers = explainer.counterfactuals(refused, n_jobs=n_jobs)
        yield f"XGBoost, n_jobs={n_jobs}", len(refused), time.perf_counter() - start, np.nan
        costs[n_jobs] = answers.cost.where(answers.status == "optimal")
    proved = pd.DataFrame(costs).dropna()  # any other answer depends on the clock
    assert len(proved) and np.allclose(proved[1], proved[2])


def ask_in_python(size, record):
    rows = population(size)
    start = time.perf_counter()
    explainer = Explainer(datasets.published("adult"), rows, rules=datasets.rules("adult"))
    answers = explainer.counterfactuals(rows, TARGET)
    assert len(answers.states) == size
    assert not (answers.status == "unknown").any()
    record.write_text(str(time.perf_counter() - start))


def python(size, folder):
    record = folder / "seconds"
    memory = peak_megabytes(__file__, "--ask", size, record)
    return "rules, Python", size, float(record.read_text()), memory


def command_line(size, folder):
    model, rows, answers = folder / "model.lp", folder / "rows.csv", folder / "answers.csv"
    model.write_text(str(datasets.published("adult")))
    with rows.open("w") as file:
        for done in range(0, size, PIECE):
            population(min(PIECE, size - done), seed=done).to_csv(file, header=not done, index=False)
    options = "--rules", datasets.rules("adult"), "--target", TARGET, "-o", answers
    start = time.perf_counter()
    memory = peak_megabytes("-m", "c3g", "explain", model, rows, *options)
    seconds = time.perf_counter() - start
    with answers.open("rb") as file:
        assert sum(1 for _ in file) == size + 1
    return "rules, command line", size, seconds, memory


def peak_megabytes(*arguments):
    child = os.posix_spawn(sys.executable, [sys.executable, *map(str, arguments)], os.environ)
    _, status, usage = os.wait4(child, 0)
    assert status == 0
    return usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def run(quick=False):
    shrink = 25 if quick else 1
    with tempfile.TemporaryDirectory() as folder:
        # These come first, since a child's peak counts what its parent held when it started.
        lines = [python(size // shrink, Path(folder)) for size in (250_000, 500_000, 1_000_000)]
        lines += [command_line(size // shrink, Path(folder)) for size in (1_000_000, 10_000_000)]
    lines += processes(15_000 // shrink)
    table = pd.DataFrame(lines, columns=["case", "rows", "seconds", "peak_mb"])
    table["rows_per_second"] = table.rows / table.seconds
    table["speed_up"] = table.seconds.iloc[-2] / table.seconds.iloc[-2:]
    return table


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a 25th of the rows")
    parser.add_argument("--ask", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.ask:
        ask_in_python(int(options.ask[0]), Path(options.ask[1]))
    else:
        print(run(options.quick).round(2).to_string(index=False, na_rep=""))
