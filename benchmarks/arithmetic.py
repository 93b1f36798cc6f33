"""Proved answers under arithmetic across features, timed against DiCE's random method on the same model."""

import sys
import time

import numpy as np
import pandas as pd
from dice_peer import DicePeer
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import c3g

STEPS = 100_000
LINEAR_RULES = """
label(0) :- debt > 0.4 * income + 0.1 * savings.
label(0) :- loan > 0.5 * collateral + 0.3 * income.
label(0) :- income - expenses < 0.2 * loan + 5000.
otherwise(1).
"""


class RulesAsClassifier:
    """DiCE needs probabilities."""

    def __init__(self, rules):
        self.predict = rules.predict

    def predict_proba(self, frame):
        return np.eye(2)[np.asarray(self.predict(frame.astype(float)), dtype=int)]


def linear_rules():
    names = ["income", "savings", "debt", "loan", "collateral", "expenses"]
    data = pd.DataFrame(np.random.default_rng(0).integers(0, STEPS + 1, (2000, len(names))), columns=names)
    model = c3g.RuleModel.parse(LINEAR_RULES)
    return model, RulesAsClassifier(model), data


def logistic_regression():
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, y)
    return model, model, X


TASKS = {
    "3 linear rules, 100,000 steps": linear_rules,
    "logistic regression, 30 features": logistic_regression,
}


def timed(call, *arguments):
    start = time.perf_counter()
    return call(*arguments), (time.perf_counter() - start) * 1000


def compare(task, rows):
    model, classifier, data = TASKS[task]()
    explainer, dice = c3g.Explainer(model, data), DicePeer(classifier, data, "random")
    refused, widths = data[np.asarray(classifier.predict(data)) == 0].head(rows), data.max() - data.min()
    ours, theirs = [], []
    for place in range(len(refused)):
        row = refused.iloc[[place]]
        answer, spent = timed(explainer.counterfactual, row)
        ours.append((answer.state is not None, answer.status == "optimal", answer.cost, spent))
        state, spent = timed(dice.counterfactual, row)
        valid = state is not None and classifier.predict(state)[0] == 1
        theirs.append(
            (valid, False, ((state - row).abs() / widths).sum(axis=None) if valid else np.nan, spent)
        )
    for method, results in ("c3g", ours), ("DiCE random", theirs):
        valid, proved, cost, spent = np.array(results, dtype=float).T
        yield {
            "task": task,
            "method": method,
            "rows": len(refused),
            "valid": int(valid.sum()),
            "proved": int(proved.sum()),
            "mean cost": round(np.nanmean(cost), 3),
            "median ms": round(np.median(spent), 1),
            "slowest ms": round(spent.max(), 1),
        }


def run(quick=False):
    return pd.DataFrame([line for task in TASKS for line in compare(task, 10 if quick else 100)])


if __name__ == "__main__":
    print(run("--quick" in sys.argv).to_string(index=False))
