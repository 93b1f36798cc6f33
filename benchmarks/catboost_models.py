"""c3g beside treecf's exact search on CatBoost, by the method and with the columns of `ensembles.py`.

treecf cannot read splits on combinations of categories, which CatBoost makes by default. The two are compared
on models without them, and c3g alone is measured on the default model. `import` is the CPU seconds that it
takes to make an Explainer.
"""

from itertools import product

import ensembles
import pandas as pd
from catboost import CatBoostClassifier
from own_times import one_by_one
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits
from timing import span, timed
from tqdm import tqdm
from workloads import TASKS, Workload, table

import c3g

ON = ("adult", "german credit", "telco", "compas", "breast cancer")
KINDS = {
    "100 trees": {"iterations": 100, "max_ctr_complexity": 1},
    "1,000 trees": {"max_ctr_complexity": 1},
    "default": {},
}
MOST_FITTED = 10_000  # rows, since fitting would take most of the time
ROWS_ALONE = 30


def workload(task, kind):
    name, fixed = TASKS[task]
    X, y = table(name)
    train, test, labels, _ = train_test_split(X, y, test_size=0.25, random_state=0)
    words = list(X.select_dtypes("category"))
    model = CatBoostClassifier(cat_features=words, thread_count=1, verbose=0, allow_writing_files=False)
    model.set_params(**KINDS[kind]).fit(train[:MOST_FITTED], labels[:MOST_FITTED])
    return Workload(model, X, fixed, test[model.predict(test) == 0].head(ensembles.MOST_ROWS))


def alone(work):
    ours = one_by_one(*work[:3], work.refused[:ROWS_ALONE], ensembles.LIMIT)
    return {
        "rows": len(ours),
        "proved": ours.proved.sum(),
        "single": ensembles.median_to_proof(ours),
        "single predict": ours.predict_ms.median(),
    }


def measure(task, kind):
    work = workload(task, kind)
    figures = alone(work) if kind == "default" else ensembles.measure(work)
    return figures | {"import": timed(c3g.Explainer, work.model, work.data).own_ms / 1000}


def has_categories(task):
    return not table(TASKS[task][0])[0].select_dtypes("category").empty


def run(quick=False):
    cases = product(ON, list(KINDS)[:1] if quick else KINDS)
    cases = [(task, kind) for task, kind in cases if kind != "default" or has_categories(task)]
    with threadpool_limits(1):
        figures = pd.DataFrame([measure(*case) for case in tqdm(cases)])
    return figures.set_axis(pd.MultiIndex.from_tuples(cases, names=["data", "model"]))


def summary(figures):
    """From the least to the most over the data sets."""
    lines = {
        kind: {
            "proved %": 100 * own.proved.sum() / own.rows.sum(),
            "reading the model, s": span(own["import"]),
            "one call, ms": span(own.single),
            "times as fast": span(own["treecf single"] / own.single),
            "in a batch": span(own["treecf batch"] / own.batch),
        }
        for kind, own in figures.groupby("model", sort=False)
    }
    return pd.DataFrame(lines).T.rename_axis("model")
