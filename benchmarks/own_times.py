"""c3g's answers and times on one workload. Another release can run this too, in its own interpreter."""

import pickle
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from timing import timed, watching_predict

import c3g

PROVED = ("optimal", "infeasible")


def explainer_for(model, data, fixed, rules=None):
    """After one question, on a row that is not measured."""
    explainer = c3g.Explainer(model, data, rules=rules, immutable=fixed)
    explainer.counterfactual(data.iloc[0], time_limit=0.25)
    return explainer


def one_by_one(model, data, fixed, rows, limit, rules=None):
    """A line for each row."""
    explainer, lines = explainer_for(model, data, fixed, rules), []
    for _, row in rows.iterrows():
        start = time.monotonic()
        with watching_predict():
            answer, own_ms, predict_ms = timed(explainer.counterfactual, row, 1, time_limit=limit)
        overrun = max(0.0, time.monotonic() - start - limit - predict_ms / 1000)
        cost = np.nan if answer.cost is None else answer.cost
        lines.append((answer.status in PROVED, cost, answer.lower_bound, own_ms, predict_ms, overrun))
    return pd.DataFrame(lines, columns=["proved", "cost", "bound", "ms", "predict_ms", "overrun"])


def in_batch(model, data, fixed, rows, limit):
    """Milliseconds for each row: c3g's own, and the model's. Every answer must satisfy the model."""
    explainer = explainer_for(model, data, fixed)
    with watching_predict():
        answers, own_ms, predict_ms = timed(explainer.counterfactuals, rows, 1, time_limit=limit)
    assert (np.asarray(model.predict(answers.states)) == 1)[answers.cost.notna()].all()
    return own_ms / len(rows), predict_ms / len(rows)


def under(python, function, *arguments):
    """One of the functions above, with the c3g that the interpreter `python` has."""
    call = pickle.dumps((function.__name__, arguments))
    done = subprocess.run([python, Path(__file__).resolve()], input=call, stdout=subprocess.PIPE, check=True)
    return pickle.loads(done.stdout)


if __name__ == "__main__":
    name, arguments = pickle.load(sys.stdin.buffer)
    pickle.dump(globals()[name](*arguments), sys.stdout.buffer)
