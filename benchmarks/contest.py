"""What the comparisons with DiCE, NICE and treecf share.

Every tool gets the same model, training rows and refused test rows, one row at a time. The rows meet the
data set's causal rules as they stand. The peers are told as much of those rules as they can take: fixed
features, weights, and (DiCE) each row's limits. Every answer is scored by `Explainer.evaluate`.

Times are CPU time: the tool's own, and that in the model's `predict`. A tool that never calls `predict` is
charged one call, to confirm its answer as c3g does. Each tool's setting up, which for c3g and NICE includes
labelling the training rows, stands apart.
"""

import signal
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
from timing import Watched, timed, watching_predict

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
        self.judge = c3g.Explainer(self.model, self.train, rules=self.rules)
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
        ordered = [f.name for f in self.causal.features if not (f.unordered or f.immutable)]
        return allowed_values(self.causal, row, ordered) if self.rules.declarations else None


def allowed_values(causal, row, names):
    """What one action may make of each of these features: a number's two ends, or a list of categories."""
    state, found = encode_frame(causal, row)[0], {}
    for name in names:
        feature, position = causal[name], causal.index[name]
        if feature.categories is None:
            values = np.unique(
                grid.round_down(np.linspace(*feature.reach(state[position]), 2001), feature.step)
            )
        else:
            values = np.arange(len(feature.categories), dtype=float)
        actions = np.full((len(values), len(state)), np.nan)
        actions[:, position] = values
        values = np.union1d(values[Intervention(causal, state, actions).admissible], state[position])
        found[name] = list(map(feature.decode, values[[0, -1]] if feature.categories is None else values))
    return found


def as_states(rows, answers):
    """One frame for `evaluate`, from each one-row frame's answer: such a frame, a Series or None."""
    cells = {
        row.index[0]: (answer if isinstance(answer, pd.Series) else answer.iloc[0]).to_dict()
        for row, answer in zip(rows, answers, strict=True)
        if answer is not None
    }
    return pd.DataFrame.from_dict(cells, orient="index")


def within_limit(answer, *arguments):
    try:
        with time_limit():
            return answer(*arguments)
    except TimeoutError:
        return None


def c3g_tool(case):
    explainer = c3g.Explainer(case.model, case.train, rules=case.rules)
    explainer.counterfactual(case.train[case.model.predict(case.train) == 0].head(1))  # labels the data

    def answer(row, limits):
        found = explainer.counterfactual(row, time_limit=TIME_LIMIT)
        return Reply(found.state, found.status in ("optimal", "infeasible"))

    return answer


def dice_tool(method):
    def make(case):
        peer = DicePeer(Watched(case.model), case.train, method, case.fixed, case.weights)
        return lambda row, limits: Reply(within_limit(peer.counterfactual, row, limits))

    return make


def nice_tool(case):
    peer = NicePeer(Watched(case.model), case.train, case.fixed, case.weights)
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


def _asked(case, tool, row, limits):
    """A row's state, whether it is proved, and the tool's own milliseconds and the model's."""
    reply, own, predict = timed(tool, row, limits)
    state = reply.state() if callable(reply.state) else reply.state
    if not predict:
        predict = timed(case.model.predict, row if state is None else as_states([row], [state])).total_ms
    return state, reply.proved, own, predict


def compare(case, tools=TOOLS):
    """A line for each tool. `c3g's cost` and `mean cost` are over the rows that both answer validly."""
    limits, ours = [case.limits(row) for row in case.rows], None
    for name, make in tools.items():
        made = timed(make, case)
        with watching_predict():
            asked = [_asked(case, made.result, *each) for each in zip(case.rows, limits, strict=True)]
        states, proved, own, predict = zip(*asked, strict=True)
        table = case.judge.evaluate(pd.concat(case.rows), as_states(case.rows, states), 1)
        costs, answers = table.cost.where(table.valid), table[table.answered]
        ours = costs if ours is None else ours
        both = costs.notna() & ours.notna()
        yield {
            "tool": name,
            "rows": len(table),
            "answered": len(answers),
            "proved": np.mean(proved),
            "valid": answers.valid.mean(),
            # A written rule, that is: no peer is blamed for a value between the data's steps.
            "break a rule": answers.broken.str.contains(f"({case.rules.name}:", regex=False).mean(),
            "mean cost": costs[both].mean(),
            "c3g's cost": ours[both].mean(),
            "own ms": np.median(own),
            "predict ms": np.median(predict),
            "median ms": np.median(np.add(own, predict)),
            "mean ms": np.mean(np.add(own, predict)),
            "setting up s": made.total_ms / 1000,
        }
