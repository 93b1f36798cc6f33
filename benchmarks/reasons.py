"""`why` on forests beside PyXAI's sufficient reason, and `to_dict()` beside the search that it records.

PyXAI counts the trees' votes, so it takes only forests whose leaves are pure, on numbers. Its reason is a
minimal set of threshold tests, and c3g's a minimal set of features. It runs a solver in another process, so
its seconds are the clock's. Those of c3g are CPU time.
"""

import multiprocessing
import sys
import time

import numpy as np
import pandas as pd
from own_times import explainer_for
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits
from timing import timed
from workloads import table, workload

TASKS = ("adult", "german credit", "telco", "dropout", "credit card", "breast cancer", "spambase")
PURE = [("ocean_breast_cancer_wisconsin", 31), ("ocean_breast_cancer_wisconsin", 301), ("ocean_spambase", 31)]
LIMIT = 10  # seconds, as `why` has


def why_ms(explainer, rows):
    runs = [timed(explainer.why, row) for _, row in rows.iterrows()]
    return np.median([run.own_ms for run in runs]), sum(run.result.minimal for run in runs)


def pyxai_ms(forest, row):
    sys.argv[1:] = ["-verbose=0"]  # it reads the command line when it is imported
    from pyxai import Explaining, Learning

    _, model = Learning.ModelIO.import_models(forest, instances_type="tabular")
    explainer, start = Explaining.initialize(model, instance=row), time.monotonic()
    reason = explainer.sufficient_reason(time_limit=LIMIT)
    return 1000 * (time.monotonic() - start) if reason and explainer.elapsed_time >= 0 else np.inf


def beside_pyxai(name, trees, count):
    X, y = table(name)
    distinct = ~X.duplicated()  # so that every leaf is pure
    forest = RandomForestClassifier(trees, random_state=0).fit(X[distinct], y[distinct])
    rows, theirs = X[forest.predict(X) == 0].sample(count, random_state=0), []
    for row in rows.to_numpy():
        with multiprocessing.Pool(1) as pool:  # its limit does not cover writing the formula
            try:
                theirs.append(pool.apply_async(pyxai_ms, (forest, row)).get(3 * LIMIT))
            except multiprocessing.TimeoutError:
                theirs.append(np.inf)
    median, minimal = why_ms(explainer_for(forest, X, ()), rows)
    return {
        "rows": count,
        "why, median ms": median,
        "minimal": minimal,
        "PyXAI, median ms": np.median(theirs),
    }


def on_task(task, count):
    forest = workload(task, "forest 300x6", count)
    median, minimal = why_ms(explainer_for(*forest[:3]), forest.refused)
    booster = workload(task, "default LightGBM", 12 * count)
    explainer = explainer_for(*booster[:3])
    explainer.counterfactual(booster.refused.iloc[-1], 1).to_dict()
    search = timed(explainer.counterfactuals, booster.refused, 1)
    ratio = timed(search.result.to_dict).own_ms / search.own_ms
    return {"rows": count, "why, median ms": median, "minimal": minimal, "to_dict over search": ratio}


def run(quick=False):
    count = 2 if quick else 5
    with threadpool_limits(1):
        lines = {f"{task}, 300 trees of depth 6": on_task(task, count) for task in TASKS}
        for name, trees in PURE:
            label = name.removeprefix("ocean_").removesuffix("_wisconsin").replace("_", " ")
            lines[f"{label}, {trees} full trees"] = beside_pyxai(name, trees, count)
    return pd.DataFrame(lines.values(), pd.Index(lines, name="forest"))


def summary(table):
    return table.assign(minimal=table.minimal / table.rows * 100).rename(columns={"minimal": "minimal %"})[
        ["why, median ms", "minimal %", "PyXAI, median ms"]
    ]


if __name__ == "__main__":
    print(run("--quick" in sys.argv).to_string(float_format="{:.3g}".format))
