"""`principal_reasons` beside shap's TreeExplainer, which computes the same interventional Shapley values.

Both get the same reference people, whom this module picks by their documented definition. shap reads no
native categories, so the models are fitted on category codes. Times are CPU time. They include reading the
model, and for c3g picking the people.
"""

import sys

import numpy as np
import pandas as pd
import shap
from threadpoolctl import threadpool_limits
from timing import timed
from workloads import MODELS, table

import c3g

# (the data, the model, the rows). shap is slow on full-grown trees, so they get fewer rows.
CASES = [
    ("adult", "XGBoost 100x6", 10_000),
    ("adult", "default LightGBM", 10_000),
    ("credit_card_default", "default XGBoost", 10_000),
    ("synthetic", "default LightGBM", 10_000),
    ("adult", "default forest", 100),
]
DATA_ROWS = 20_000  # c3g samples any more


def scores(model, X):
    """On the scale that the trees add up on."""
    if hasattr(model, "get_booster"):
        return model.predict(X, output_margin=True)
    return model.predict(X, raw_score=True) if hasattr(model, "booster_") else model.predict_proba(X)[:, 1]


def just_accepted(model, X):
    accepted = X.sample(frac=1, random_state=0).loc[lambda rows: model.predict(rows) == 1]
    return accepted.iloc[np.argsort(scores(model, accepted), kind="stable")[:100]]


def by_c3g(model, X, rows):
    return c3g.Explainer(model, X).principal_reasons(rows, 1).table


def by_shap(model, people, rows):
    explainer = shap.TreeExplainer(model, people, feature_perturbation="interventional")
    values = explainer.shap_values(rows, check_additivity=False)
    return pd.DataFrame(values if values.ndim == 2 else values[:, :, 1], rows.index, rows.columns)


def compare(name, kind, count):
    X, y = table(name)
    X = X.apply(lambda column: column.cat.codes if column.dtype == "category" else column)
    X, y = X.head(DATA_ROWS).astype(float), y.head(DATA_ROWS)
    model = MODELS[kind]()
    if hasattr(model, "get_booster"):
        model.set_params(enable_categorical=False)
    model.fit(X, y)
    # New applicants, no two alike: each column of the data is drawn from afresh.
    random = np.random.default_rng(0)
    rows = pd.DataFrame({name: random.choice(column, 20 * count) for name, column in X.items()})
    rows = rows[model.predict(rows) == 0].head(count)

    by_c3g(model, X, rows.head(1))  # loads the compiled code
    ours, theirs = timed(by_c3g, model, X, rows), timed(by_shap, model, just_accepted(model, X), rows)
    reasons, values = ours.result, theirs.result
    first = reasons.query("rank == 1").reason.reindex(rows.index)
    same = values.to_numpy()[rows.index.get_indexer(reasons.index), X.columns.get_indexer(reasons.reason)]
    return {
        "rows": len(rows),
        "c3g, s": ours.total_ms / 1000,
        "shap, s": theirs.total_ms / 1000,
        "same first reason": (first == values.idxmin(axis=1)).mean(),
        "reasons that helped": int((same > 0).sum()),
        "greatest difference": np.abs(reasons.weight + same).max(),
    }


def run(quick=False):
    with threadpool_limits(1):
        lines = {
            f"{name}, {kind}": compare(name, kind, rows // 50 if quick else rows)
            for name, kind, rows in CASES
        }
    return pd.DataFrame(lines.values(), pd.Index(lines, name="model"))


def summary(figures):
    shown = figures[["rows", "c3g, s", "shap, s", "reasons that helped"]]
    return shown.assign(**{"same first reason %": 100 * figures["same first reason"]})


if __name__ == "__main__":
    print(run("--quick" in sys.argv).to_string(float_format="{:.3g}".format))
