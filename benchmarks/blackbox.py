"""Black boxes: c3g beside DiCE and NICE, on an MLP, an RBF SVM and k-nearest neighbours.

Every tool gets the same model, training rows and refused test rows, one row at a time. The rows meet the
data set's causal rules as they stand. The peers are told as much of those rules as they can take: fixed
features, weights, and (DiCE) each row's limits. Every answer is priced the same way: range-scaled L1, plus 1
for a changed category, with whatever follows by a rule free. Seconds are CPU time; each tool's setting up,
which for c3g and NICE includes labelling the training rows, stands apart.
"""

import argparse
import signal
import time
import warnings
from contextlib import contextmanager

import numpy as np
import pandas as pd
from dice_peer import METHODS, DicePeer
from nice_peer import NicePeer
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

import c3g
from c3g import datasets
from c3g.features import grid
from c3g.features.intervention import Intervention
from c3g.features.rows import encode_frame
from c3g.solve.setting import Setting

ROWS, QUICK_ROWS = 15, 3
MOST_TRAINING_ROWS = 5000
TIME_LIMIT = 10  # seconds for a row: c3g's default
MODELS = {
    "MLP": lambda: MLPClassifier((64, 32), early_stopping=True, n_iter_no_change=30, random_state=0),
    "RBF SVM": lambda: CalibratedClassifierCV(SVC(), ensemble=False),  # the peers need probabilities
    "k-NN": lambda: KNeighborsClassifier(15),
}


def adult():
    """Without the sampling weight, and without `education`, a copy that the peers cannot keep in step."""
    X, y = datasets.load("adult")
    X = X.drop(columns=["fnlwgt", "education"]).dropna()
    return X, y[X.index] == ">50K", datasets.rules("adult").read_text().partition("% `education` names")[0]


def german_credit():
    X, y = datasets.load("german_credit")
    refused = datasets.catalogue().undesired["german_credit"]
    return X, y != refused, datasets.rules("german_credit").read_text()


def breast_cancer():
    """The Wisconsin diagnostic data that scikit-learn ships: 30 numbers, and no rules."""
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    return X, y == 1, ""


DATA = {"Adult": adult, "German credit": german_credit, "Breast cancer": breast_cancer}


class Case:
    """One model on one data set."""

    def __init__(self, load, estimator, count, seed=0):
        X, y, text = load()
        size = min(MOST_TRAINING_ROWS, int(0.7 * len(X)))
        self.train, test, labels, _ = train_test_split(X, y.astype(int), train_size=size, random_state=seed)
        numbers = (StandardScaler(), list(X.select_dtypes("number")))
        words = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
        self.model = make_pipeline(make_column_transformer(numbers, remainder=words), estimator)
        with warnings.catch_warnings(action="ignore"):
            self.model.fit(self.train, labels)
        self.rules = c3g.Rules.parse(text)
        self.world = Setting(self.model, self.train, [self.rules], [], "l1").problem.world
        self.fixed = [feature.name for feature in self.world.features if feature.immutable]
        self.weights = {feature.name: feature.weight for feature in self.world.features}

        test = test.head(1000)
        known = test.select_dtypes(exclude="number").apply(lambda c: c.isin(self.train[c.name])).all(axis=1)
        states = encode_frame(self.world, test)
        sound = Intervention(self.world, states, np.full(states.shape, np.nan)).admissible
        refused = test[known & sound & (self.model.predict(test) == 0)].head(count)
        self.rows = [refused.iloc[[place]] for place in range(len(refused))]

    def limits(self, row):
        """For each number and ordered category, the values that the rules let it take."""
        state, found = encode_frame(self.world, row)[0], {}
        for position, feature in enumerate(self.world.features):
            if feature.unordered or feature.immutable or not self.rules.declarations:
                continue
            ends = feature.range if feature.levels else feature.reach(state[position])
            values = np.unique(grid.round_down(np.linspace(*ends, 2001), feature.step))
            actions = np.full((len(values), len(state)), np.nan)
            actions[:, position] = values
            values = np.append(values[Intervention(self.world, state, actions).admissible], state[position])
            ends = [feature.decode(values.min()), feature.decode(values.max())]
            found[feature.name] = list(map(feature.decode, np.unique(values))) if feature.levels else ends
        return found or None

    def measure(self, row, answer):
        """Whether the model accepts the answer, its cost, and whether it breaks a written rule."""
        if answer is None:
            return {"answered": False, "valid": np.nan, "cost": np.nan, "broken": np.nan}
        before, after = encode_frame(self.world, row), encode_frame(self.world, answer)
        done = Intervention(self.world, before, after)
        return {
            "answered": True,
            "valid": float(self.model.predict(answer)[0] == 1),
            "cost": done.cost[0],
            "broken": float(any(source.line for source in done.broken(0))),
        }


def c3g_tool(case):
    explainer = c3g.Explainer(case.model, case.train, rules=case.rules)
    explainer.counterfactual(case.train[case.model.predict(case.train) == 0].head(1))  # labels the data

    def answer(row, limits):
        state = explainer.counterfactual(row, time_limit=TIME_LIMIT).state
        return None if state is None else state.to_frame().T.infer_objects()

    return answer


def dice_tool(method):
    def make(case):
        peer = DicePeer(case.model, case.train, method, case.fixed, case.weights)

        def answer(row, limits):
            try:
                with time_limit():
                    return peer.counterfactual(row, limits)
            except TimeoutError:
                return None

        return answer

    return make


def nice_tool(case):
    peer = NicePeer(case.model, case.train, case.fixed, case.weights)
    return lambda row, limits: peer.counterfactual(row)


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
            "valid": table.valid.mean(),
            "break a rule": table.broken.mean(),
            "mean cost": costs[both].mean(),
            "c3g's cost": ours[both].mean(),
            "median s": np.median(seconds),
            "mean s": np.mean(seconds),
            "setting up s": setting_up,
        }


def run(quick=False):
    lines = [
        {"data": data, "model": model, **line}
        for data, load in DATA.items()
        for model, make in MODELS.items()
        for line in compare(Case(load, make(), QUICK_ROWS if quick else ROWS))
    ]
    return pd.DataFrame(lines)


def targets(table):
    """Whether c3g meets each of its aims, for each data set and model."""
    met = {}
    for key, lines in table.groupby(["data", "model"], sort=False):
        lines = lines.set_index("tool")
        ours, dice = lines.loc["c3g"], lines.filter(like="DiCE", axis=0)
        share = lines["c3g's cost"] / lines["mean cost"]
        met[key] = {
            "valid and sound": ours["valid"] == 1 and ours["break a rule"] == 0,
            "answers as many as DiCE": ours["answered"] >= dice["answered"].max(),
            "half DiCE's cost": share[dice.index].max() <= 0.5,
            "NICE's cost": share["NICE"] <= 1,
            "DiCE random's time": ours["median s"] <= lines.loc["DiCE random", "median s"],
        }
    return pd.DataFrame.from_dict(met, orient="index")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help=f"{QUICK_ROWS} rows for each model")
    results = run(parser.parse_args().quick)
    print(results.round(3).to_string(index=False), targets(results).to_string(), sep="\n\n")
