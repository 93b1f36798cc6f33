"""Every question for every kind of model, at the usual size and with ten times the rows, features or parts.

A cell is processor time in milliseconds: the median for one call, or the mean for one row of a batch or of a
command, start-up included. A search stops at TIME_LIMIT. A blank marks what that model does not allow.
"""

import argparse
import os
import pickle
import subprocess
import sys
import tempfile
import time
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import wittgenstein
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import c3g

TIME_LIMIT = 0.25  # seconds a row
SECONDS_A_CELL = 0.1  # calls are repeated on new rows for this long
SLOW_SECONDS = 5
FEATURES, PEOPLE = 12, 3000
# name: times the (rows, features, parts), where a part is a rule, a leaf, a tree or a neuron
SIZES = {"usual": (1, 1, 1), "rows x10": (10, 1, 1), "features x10": (1, 10, 1), "parts x10": (1, 1, 10)}
# name: the rows of its usual batch
MODELS = {
    "FOLD-SE": 150,
    "RIPPER": 150,
    "tree": 30,
    "forest": 4,
    "XGBoost": 4,
    "logistic": 10,
    "black box": 2,
}
SHOWN = ("plan", "principal_reasons", "notice", "verify", "counterfactual", "semifactual", "why", "to_dict")
COMMAND_ROWS = 150
COMMANDS = {
    "csv": f"explain rows.csv --time-limit {TIME_LIMIT} -o out.csv",
    "json": f"explain rows.csv --time-limit {TIME_LIMIT} -o out.json",
    "verify": "verify out.json",
    "plan": f"plan rows.csv --time-limit {TIME_LIMIT} -o plans.csv",
    "reasons": "reasons rows.csv -o reasons.csv",
    "notice": f"notice rows.csv --target 1 --time-limit {TIME_LIMIT} -o letters",
}
RULES = """
immutable(c0). increasing(n1).
n3 >= 60 :- c1 = "a".
:- c2 = "b", n4 < 20.
"""


@cache
def people(features):
    """A third of the columns are categories. The outcome mixes sums and interactions, with some noise."""
    rng = np.random.default_rng(features)
    numbers = rng.gamma(4, 12, (PEOPLE, features - features // 3)).round()
    codes = rng.choice(5, (PEOPLE, features // 3), p=[0.35, 0.25, 0.2, 0.15, 0.05])
    words = pd.DataFrame(np.array(list("abcde"))[codes]).add_prefix("c").astype("category")
    X = pd.concat([pd.DataFrame(numbers.astype(int)).add_prefix("n"), words], axis=1)
    X.loc[X.c1 == "a", "n3"] = X.n3.clip(lower=60)
    signs = np.hstack([numbers > 48, codes < 2]) - 0.5
    weights = rng.normal(size=features) / np.sqrt(1 + rng.permutation(features))
    score = signs @ weights + signs[:, 0] * signs[:, -1] * 2 + rng.normal(0, 0.3, PEOPLE)
    return X, (score > np.quantile(score, 0.6)).astype(int)


def encoded(estimator, numbers="passthrough"):
    words = OneHotEncoder(sparse_output=False), make_column_selector(dtype_include="category")
    return make_pipeline(make_column_transformer(words, remainder=numbers), estimator)


@cache
def fitted(name, features, parts):
    X, y = people(features)
    if name == "RIPPER":  # it learns slowly, so from fewer people; unpruned, it goes on to `max_rules`
        ripper = wittgenstein.RIPPER(
            k=0, prune_size=None, dl_allowance=1e9, max_rules=3 * parts, random_state=0
        )
        ripper.fit(X[:1000], y[:1000], pos_class=1)
        return ripper
    model = {
        "FOLD-SE": c3g.FoldSE(tail=0.0005 if parts == 1 else 0),  # without a tail, it keeps every rule
        "tree": encoded(DecisionTreeClassifier(max_leaf_nodes=30 * parts, random_state=0)),
        "forest": encoded(RandomForestClassifier(31 * parts, max_depth=5, random_state=0)),
        "XGBoost": XGBClassifier(n_estimators=30 * parts, max_depth=4, enable_categorical=True, n_jobs=1),
        "logistic": encoded(LogisticRegression(), StandardScaler()),
        "black box": encoded(
            MLPClassifier(10 * parts, early_stopping=True, random_state=0), StandardScaler()
        ),
    }[name]
    return model.fit(X, y)


def single_calls(ex):
    """name: (what comes first and is not timed, what is timed)"""
    limit = {"time_limit": TIME_LIMIT}

    def answer(row):
        return ex.counterfactual(row, **limit)

    def blocked(row):
        return ex.counterfactual(row, actionable=["c0"], **limit)

    def given(row):
        return row

    return {
        "plan": (given, lambda row: ex.plan(row, **limit)),
        "principal_reasons": (given, ex.principal_reasons),
        "notice": (given, lambda row: ex.notice(row, 1, **limit)),
        "verify": (lambda row: answer(row).to_dict(), ex.verify),
        "counterfactual": (given, answer),
        "print": (answer, str),
        "to_dict": (answer, c3g.Explanation.to_dict),
        "pickle": (answer, pickle.dumps),
        "alternatives": (given, lambda row: ex.alternatives(row, **limit)),
        "semifactual": (given, lambda row: ex.semifactual(row, **limit)),
        "leeway": (given, ex.leeway),
        "why": (given, ex.why),
        "what_if": (given, lambda row: ex.what_if(row, {"c1": "a"})),
        "blockers": (blocked, lambda found: found.blockers),
        "audit, everybody": (given, lambda _: ex.audit("c0", **limit)),
        "pairs, first 3": (given, lambda _: list(islice(ex.pairs(), 3))),
        "program": (given, ex.program),
    }


def batch_calls(ex):
    def answers(frame):
        return ex.counterfactuals(frame, time_limit=TIME_LIMIT)

    return {
        "batch": (pd.DataFrame, answers),
        "batch, plans": (pd.DataFrame, lambda frame: ex.plans(frame, time_limit=TIME_LIMIT)),
        "batch, principal_reasons": (pd.DataFrame, lambda frame: ex.principal_reasons(frame).table),
        "batch, notices": (pd.DataFrame, lambda frame: ex.notices(frame, 1, time_limit=TIME_LIMIT)),
        "batch, verify": (lambda frame: answers(frame).to_dict(), ex.verify),
        "batch, evaluate": (lambda frame: (frame, answers(frame)), lambda asked: ex.evaluate(*asked)),
        "batch, to_dict": (answers, c3g.Explanations.to_dict),
        "batch, semifactuals": (pd.DataFrame, lambda frame: ex.semifactuals(frame, time_limit=TIME_LIMIT)),
        "batch, audit": (pd.DataFrame, lambda frame: ex.audit("c0", frame, time_limit=TIME_LIMIT)),
    }


def milliseconds(prepare, call, given):
    def clock():
        return time.process_time() + os.times().children_user + os.times().children_system

    prepared, start = prepare(given), clock()
    try:
        call(prepared)
    except c3g.C3GError:
        return np.nan
    return (clock() - start) * 1e3


def median_milliseconds(prepare, call, rows):
    """The first call compiles and drafts, so it counts only where it is too slow to repeat."""
    times = []
    for _, row in rows.iterrows():
        times.append(milliseconds(prepare, call, row))
        if not (times[0] < 1000 * SLOW_SECONDS and sum(times[1:]) < 1000 * SECONDS_A_CELL):
            break
    return np.median(times[1:] or times)


def command_milliseconds(model, data, rows):
    """The command line reads rule files and boosters' own files."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "model.lp" if isinstance(model, c3g.FoldSE) else "model.json")
        if isinstance(model, c3g.FoldSE):
            file.write_text(str(model.rules_))
        else:
            model.save_model(file)
        Path(folder, "rules.lp").write_text(RULES)
        data.to_csv(Path(folder, "data.csv"), index=False)
        rows.to_csv(Path(folder, "rows.csv"), index=False)
        common = ["--data", "data.csv", "--rules", "rules.lp"]

        def call(words):
            command = [sys.executable, "-m", "c3g", words[0], file.name, *words[1:], *common]
            subprocess.run(command, cwd=folder, check=True, capture_output=True)

        return {
            f"command, {name}": milliseconds(str.split, call, words) / len(rows)
            for name, words in COMMANDS.items()
        }


def measure(name, size, commands=True):
    rows, features, parts = SIZES[size]
    X, model = people(FEATURES * features)[0], fitted(name, FEATURES * features, parts)
    refused = X[np.equal(model.predict(X), 0)]
    batch, ex = refused[-MODELS[name] * rows :], c3g.Explainer(model, X, rules=c3g.Rules.parse(RULES))
    calls = single_calls(ex) if rows == 1 else {}
    times = {question: median_milliseconds(*steps, refused[:20]) for question, steps in calls.items()}
    times |= {asked: milliseconds(*steps, batch) / len(batch) for asked, steps in batch_calls(ex).items()}
    if commands and name in ("FOLD-SE", "XGBoost"):
        times |= command_milliseconds(model, X, refused[-COMMAND_ROWS * rows :])
    return times


def run(quick=False, models=MODELS):
    cases = [(size, name) for size in (["usual"] if quick else SIZES) for name in models]
    times = {
        (size, name): measure(name, size) for size, name in cases if (size, name) != ("parts x10", "logistic")
    }
    table = pd.DataFrame(times).stack(level=0).swaplevel().dropna(how="all")[list(models)]
    table = table.rename_axis(["size", "question"]).reset_index()
    return table.sort_values("size", key=lambda sizes: sizes.map(list(SIZES).index), kind="stable")


def summary(table):
    """The usual size, for the questions that most people ask."""
    usual = table[table["size"] == "usual"].set_index("question").drop(columns="size")
    return usual.loc[list(SHOWN)].drop(columns=["RIPPER", "tree"], errors="ignore")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="the usual size only")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    print(run(**vars(parser.parse_args())).to_string(index=False, na_rep="", float_format="{:.2f}".format))
