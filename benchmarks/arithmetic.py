"""Proved answers under arithmetic across features, timed against DiCE's random method on the same model."""

import sys

import numpy as np
import pandas as pd
from contest import as_states
from dice_peer import DicePeer
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from timing import Watched, timed, watching_predict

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


def compare(task, count):
    model, classifier, data = TASKS[task]()
    explainer, dice = c3g.Explainer(model, data), DicePeer(Watched(classifier), data, "random")
    refused = data[np.asarray(classifier.predict(data)) == 0].head(count)
    rows = [refused.iloc[[place]] for place in range(len(refused))]
    with watching_predict():
        ours = [timed(explainer.counterfactual, row) for row in rows]
    theirs = [timed(dice.counterfactual, row) for row in rows]
    for method, times, states, proved in (
        ("c3g", ours, [each.result.state for each in ours], sum(e.result.status == "optimal" for e in ours)),
        ("DiCE random", theirs, [each.result for each in theirs], 0),
    ):
        table = explainer.evaluate(refused, as_states(rows, states), 1)
        yield {
            "task": task,
            "method": method,
            "rows": len(refused),
            "valid": int(table.valid.sum()),
            "proved": proved,
            "mean cost": round(table.cost[table.valid].mean(), 3),
            "own ms": round(np.median([each.own_ms for each in times]), 1),
            "predict ms": round(np.median([each.predict_ms for each in times]), 1),
            "median ms": round(np.median([each.total_ms for each in times]), 1),
            "slowest ms": round(max(each.total_ms for each in times), 1),
        }


def run(quick=False):
    return pd.DataFrame([line for task in TASKS for line in compare(task, 10 if quick else 100)])


if __name__ == "__main__":
    print(run("--quick" in sys.argv).to_string(index=False))
