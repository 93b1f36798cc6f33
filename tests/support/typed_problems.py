"""Small random problems that differ in dtypes, column order, pipeline, outliers and rules.

The truth about each comes from the model's public `predict` on a frame of every possible state.
"""

import itertools
import random
import warnings
from dataclasses import dataclass
from functools import cached_property

import model_zoo as zoo
import numpy as np
import pandas as pd
from sklearn import linear_model, preprocessing
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

import c3g

VALUES = {
    "pay": list(range(13)),
    "debt": [tenths / 10 for tenths in range(11)],
    "years": list(range(-2, 4)),  # the data has none below 0, so an unsigned column must widen
    "owner": [False, True],
    "job": ["clerk", "cook", "nurse"],
}
NUMBERS = ["pay", "debt", "years"]
DECLARATIONS = "range(pay, 0, 12). range(debt, 0, 1). range(years, -2, 3). step(debt, 0.1). step(pay, 1). "
# Each rule, and the states that it allows to a row that keeps it.
RULES = {
    "": lambda row, states: True,
    "immutable(pay).": lambda row, states: states.pay == row["pay"],
    "increasing(debt).": lambda row, states: states.debt >= row["debt"],
    ":- debt > 0.3, pay > 8.": lambda row, states: (states.debt <= 0.3) | (states.pay <= 8),
    ":- debt < 0.7, years > 2.": lambda row, states: (states.debt >= 0.7) | (states.years <= 2),
}
WHOLE = ["float32"] * 4 + ["int8", "uint8", "int16", "int32", "int64", "float64", "Int8", "int16[pyarrow]"]
DECIMAL = ["float32"] * 5 + ["float64", "float16", "Float32", "Float64", "float32[pyarrow]"]
TRUTH = ["bool"] * 3 + ["boolean", "bool[pyarrow]"]
TEXT = ["object", "category", "string", "string[pyarrow]"]


def draw_dtypes(draw, columns):
    short = draw.random() < 0.5  # one wide column is enough to hide float32 arithmetic
    whole, decimal, truth = (WHOLE[:7], DECIMAL[:5], TRUTH[:1]) if short else (WHOLE, DECIMAL, TRUTH)
    pools = {"pay": whole, "debt": decimal, "years": whole, "owner": truth, "job": TEXT}
    return {name: draw.choice(pools[name]) for name in columns}


def draw_scaling(draw):
    scalers = [
        preprocessing.StandardScaler,
        preprocessing.StandardScaler,
        preprocessing.MinMaxScaler,
        preprocessing.RobustScaler,
        preprocessing.MaxAbsScaler,
        lambda: make_pipeline(SimpleImputer(), preprocessing.StandardScaler()),
        lambda: zoo.bins(n_bins=5, encode="ordinal"),
        lambda: preprocessing.Binarizer(threshold=0.3),
        lambda: "passthrough",
    ]
    return draw.choice(scalers)()


def draw_model(draw, columns):
    linear = [zoo.logistic, linear_model.RidgeClassifier]
    estimator = draw.choice(
        [zoo.xgb, zoo.xgb, zoo.forest, zoo.decision_tree, zoo.lgbm, zoo.histogram, *linear]
    )()
    if "job" not in columns and draw.random() < 0.7:
        return make_pipeline(draw_scaling(draw), estimator)
    numbers = draw.sample(NUMBERS, 3)
    cut = draw.randint(1, 3)
    parts = [(draw_scaling(draw), numbers[:cut]), (draw_scaling(draw), numbers[cut:])]
    if "job" in columns:
        encoder = draw.choice([preprocessing.OneHotEncoder, preprocessing.OrdinalEncoder])
        parts.append((encoder(dtype=draw.choice([np.float32, np.float64])), ["job"]))
    by_column = make_column_transformer(*parts, remainder="passthrough", sparse_threshold=0)
    return make_pipeline(by_column, draw.choice(["passthrough", preprocessing.StandardScaler()]), estimator)


def draw_rule_model(draw, data, labels):
    kind = draw.choice(["text", "fold", "ripper"])
    if kind == "fold":
        return c3g.FoldSE().fit(data, labels)
    if kind == "ripper":
        from wittgenstein import RIPPER

        model = RIPPER(random_state=0, n_discretize_bins=draw.choice([5, 20]))
        model.fit(
            data.astype(dict.fromkeys(NUMBERS, draw.choice(["float32", "float64"]))), labels, pos_class=1
        )
        return model
    tests = [f"debt {op} {draw.choice(VALUES['debt'])}" for op in draw.sample(["<", "<=", "=", ">", ">="], 2)]
    text = f"label(1) :- {tests[0]}, pay >= 6. label(1) :- {tests[1]}, pay + 10 * debt >= 15."
    return c3g.RuleModel.parse(
        text if draw.random() < 0.5 else text.replace("10 * debt", "years"), otherwise=0
    )


@dataclass
class TypedProblem:
    model: object
    data: pd.DataFrame
    rule: str
    rows: pd.DataFrame  # exact values, in plain dtypes
    row_dtypes: dict  # in the order of the rows' columns
    widths: dict

    @cached_property
    def explainer(self):
        return c3g.Explainer(self.model, self.data, rules=c3g.Rules.parse(DECLARATIONS + self.rule))

    def predict(self, frame):
        with warnings.catch_warnings(action="ignore"):
            return np.asarray(self.model.predict(frame[list(self.data)].reset_index(drop=True))).astype(int)

    def truth(self, dtypes):
        """For each row: its outcome, and the least cost of the other one, on frames of these dtypes."""
        states = pd.DataFrame(
            itertools.product(*(VALUES[name] for name in self.data)), columns=self.data.columns
        )
        signed = {name: "int8" if str(dtype) == "uint8" else dtype for name, dtype in dtypes.items()}
        outcomes = self.predict(states.astype(signed))
        found = []
        for (_, row), own in zip(self.rows.iterrows(), self.predict(self.rows.astype(dtypes)), strict=True):
            costs = self.costs(row, states)[(outcomes != own) & RULES[self.rule](row, states)]
            found.append((own, costs.min() if len(costs) else None))
        return found

    def costs(self, row, states):
        moves = [(states[name].astype(float) - row[name]).abs() / self.widths[name] for name in NUMBERS]
        return sum(moves) + sum(
            (states[name] != row[name]).astype(int) for name in self.data if name not in NUMBERS
        )


def typed_problem(seed):
    draw, rng = random.Random(seed), np.random.default_rng(seed)
    columns = NUMBERS + [name for name in ("owner", "job") if draw.random() < 0.4]
    draw.shuffle(columns)
    plain = pd.DataFrame({name: rng.choice(VALUES[name], 300) for name in columns}).assign(
        years=lambda frame: frame.years.abs()
    )
    merit = (
        plain.pay / 4
        - 2 * plain.debt
        + draw.choice([-1, 1]) * (plain.years - 1.5) / 2
        + rng.normal(0, 0.3, 300)
    )
    merit += plain.get("owner", 0) * 0.5 + (plain.job == "nurse" if "job" in plain else 0) * 0.5
    labels, rule = (merit > 0.8).to_numpy(int), draw.choice(list(RULES))
    allowed = plain[[bool(RULES[rule](row, row)) for _, row in plain.iterrows()]]
    dtypes = draw_dtypes(draw, columns)
    if draw.random() < 0.25:
        plain.loc[299, "debt"] = 900.0 if dtypes["debt"] == "float16" else draw.choice([900.0, 1e9])
    data = plain.astype(dtypes)

    with warnings.catch_warnings(action="ignore"):
        if draw.random() < 0.2:
            model = draw_rule_model(draw, data, labels)
        else:
            fitted_on = draw.choice([data, data, plain])
            model = draw_model(draw, columns).fit(fitted_on[:299], labels[:299])
    order = draw.sample(columns, len(columns))
    row_dtypes = draw.choice([dtypes, dtypes, draw_dtypes(draw, columns)])
    widths = {name: float(plain[name].max() - plain[name].min()) for name in NUMBERS}
    return TypedProblem(
        model, data, rule, allowed.head(4), {name: row_dtypes[name] for name in order}, widths
    )
