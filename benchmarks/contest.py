"""What the comparisons with DiCE, NICE and treecf share.

Every tool gets the same model, training rows and refused test rows, one row at a time. The rows meet the
data set's causal rules as they stand. The peers are told as much of those rules as they can take: fixed
features, weights, and (DiCE) each row's limits. Every answer is priced the same way: range-scaled L1, plus 1
for a changed category, with whatever follows by a rule free. Seconds are CPU time; each tool's setting up,
which for c3g and NICE includes labelling the training rows, stands apart.
"""

import signal
import time
import warnings
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from dice_peer import METHODS, DicePeer
from nice_peer import NicePeer
from sklearn.compose import make_column_transformer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import c3g
from c3g import datasets
from c3g.causal import grid
from c3g.causal.intervention import Intervention
from c3g.causal.rows import encode_frame
from c3g.solve.binder import Binder

MOST_TRAINING_ROWS = 5000
TIME_LIMIT = 10  # seconds for a row: c3g's default


def adult():
    """Without the sampling weight, and without `education`, a copy that the peers cannot keep in step."""
    X, y = datasets.load("adult")
    X = X.drop(columns=["fnlwgt", "education"]).dropna()
    return X, y[X.index] == ">50K", datasets.rules("adult").read_text().partition("% `education` names")[0]


class Reply(NamedTuple):
    state: Any  # a one-row frame, a Series or None; or a function that gives one, off the clock
    proved: bool = False


def scaled(X):
    words = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_column_transformer((StandardScaler(), list(X.select_dtypes("number"))), remainder=words)


class Case:
    """One model on one data set."""

    def __init__(self, load, estimator, count, prepare=scaled):
        X, y, text = load()
        size = min(MOST_TRAINING_ROWS, int(0.7 * len(X)))
        self.train, test, labels, _ = train_test_split(X, y.astype(int), train_size=size, random_state=0)
        self.model = make_pipeline(prepare(X), estimator)
        with warnings.catch_warnings(action="ignore"):
            self.model.fit(self.train, labels)
        self.rules = c3g.Rules.parse(text)
        self.causal = Binder(self.model, self.train, [self.rules], [], "l1").bound_model.causal
        self.fixed = [feature.name for feature in self.causal.features if feature.immutable]
        self.weights = {feature.name: feature.weight for feature in self.causal.features}

        test = test.head(1000)
        known = test.select_dtypes(exclude="number").apply(lambda c: c.isin(self.train[c.name])).all(axis=1)
        states = encode_frame(self.causal, test)
        sound = Intervention(self.causal, states, np.full(states.shape, np.nan)).admissible
        refused = test[known & sound & (self.model.predict(test) == 0)].head(count)
        self.rows = [refused.iloc[[place]] for place in range(len(refused))]

    def limits(self, row):
        """For each number and ordered category, the values that the rules let it take."""
        state, found = encode_frame(self.causal, row)[0], {}
        for position, feature in enumerate(self.causal.features):
            if feature.unordered or feature.immutable or not self.rules.declarations:
                continue
            ends = feature.range if feature.levels else feature.reach(state[position])
            values = np.unique(grid.round_down(np.linspace(*ends, 2001), feature.step))
            actions = np.full((len(values), len(state)), np.nan)
            actions[:, position] = values
            values = np.append(values[Intervention(self.causal, state, actions).admissible], state[position])
            ends = [feature.decode(values.min()), feature.decode(values.max())]
            found[feature.name] = list(map(feature.decode, np.unique(values))) if feature.levels else ends
        return found or None

    def measure(self, row, reply):
        """Whether the model accepts the answer, its cost, and whether it breaks a written rule."""
        answer, proved = reply.state() if callable(reply.state) else reply.state, reply.proved
        if answer is None:
            return {"answered": False, "proved": proved, "valid": np.nan, "cost": np.nan, "broken": np.nan}
        answer = pd.DataFrame([answer.to_dict()]) if isinstance(answer, pd.Series) else answer
        before, after = encode_frame(self.causal, row), encode_frame(self.causal, answer)
        done = Intervention(self.causal, before, after)
        return {
            "answered": True,
            "proved": proved,
            "valid": float(self.model.predict(answer)[0] == 1),
            "cost": done.cost[0],
            "broken": float(any(source.line for source in done.broken(0))),
        }


def c3g_tool(case):
    explainer = c3g.Explainer(case.model, case.train, rules=case.rules)
    explainer.counterfactual(case.train[case.model.predict(case.train) == 0].head(1))  # labels the data

    def answer(row, limits):
        found = explainer.counterfactual(row, time_limit=TIME_LIMIT)
        return Reply(found.state, found.status in ("optimal", "infeasible"))

    return answer


def dice_tool(method):
    def make(case):
        peer = DicePeer(case.model, case.train, method, case.fixed, case.weights)

        def answer(row, limits):
            try:
                with time_limit():
                    return Reply(peer.counterfactual(row, limits))
            except TimeoutError:
                return Reply(None)

        return answer

    return make


def nice_tool(case):
    peer = NicePeer(case.model, case.train, case.fixed, case.weights)
    return lambda row, limits: Reply(peer.counterfactual(row))


TOOLS = {"c3g": c3g_tool, **{f"DiCE {method}": dice_tool(method) for method in METHODS}, "NICE": nice_tool}


@contextmanager
def time_limit():
    """DiCE has no limit of its own, and its genetic method can search for ever."""

    def stop(*_):
        raise TimeoutError

    previous = signal.signal(signal.SIGALRM, stop)
    signal.alarm(TIME_LIMIT)
    try:
        yield
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, previous)


def timed(work, *arguments):
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def compare(case, tools=TOOLS):
    """A line for each tool. `c3g's cost` and `mean cost` are over the rows that both answer validly."""
    limits, ours = [case.limits(row) for row in case.rows], None
    for name, make in tools.items():
        tool, setting_up = timed(make, case)
        answers, seconds = zip(*map(timed, [tool] * len(limits), case.rows, limits), strict=True)
        table = pd.DataFrame(map(case.measure, case.rows, answers))
        costs = table.cost.where(table.valid == 1)
        ours = costs if ours is None else ours
        both = costs.notna() & ours.notna()
        yield {
            "tool": name,
            "rows": len(table),
            "answered": table.answered.sum(),
            "proved": table.proved.mean(),
            "valid": table.valid.mean(),
            "break a rule": table.broken.mean(),
            "mean cost": costs[both].mean(),
            "c3g's cost": ours[both].mean(),
            "median s": np.median(seconds),
            "mean s": np.mean(seconds),
            "setting up s": setting_up,
        }
