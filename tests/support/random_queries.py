"""Seeded queries on the problems of random_problems.py, each with its answers by brute force.

    for case in random_cases("xgboost", seed):      # a kind of MODELS, or several joined by "+"
        solution = case.solve(backend)              # a name of portfolio.BACKENDS
        assert case.actions(solution) == case.answers[0].actions

Brute force takes only the data of the last tie-break from c3g: each feature's rates, codes and usual value.
"""

import random
import warnings
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import brute_force
import numpy as np
from lightgbm import LGBMClassifier, LGBMRegressor
from random_problems import random_problem
from sklearn.base import is_regressor
from sklearn.compose import make_column_transformer
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    IsolationForest,
    RandomForestClassifier,
)
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import c3g
from c3g import arguments
from c3g.solve import objective, portfolio
from c3g.solve.backend import Structure
from c3g.solve.budget import Budget
from c3g.solve.query import UNKNOWN, Query

_BOOSTED = {"n_estimators": 5, "max_depth": 3, "learning_rate": 0.5, "random_state": 0}
_LIGHTGBM = {**_BOOSTED, "min_child_samples": 5, "verbose": -1, "n_jobs": 1}
_SCALED = [SimpleImputer, StandardScaler]
_BINNED = [SimpleImputer, partial(KBinsDiscretizer, 3, encode="onehot-dense", strategy="uniform")]

# The estimator, and the steps that numbers pass through first.
MODELS = {
    "tree": (partial(DecisionTreeClassifier, max_depth=4, random_state=0), []),
    "forest": (partial(RandomForestClassifier, 4, random_state=0), []),
    "boosting": (partial(GradientBoostingClassifier, **_BOOSTED), _SCALED),
    "histogram": (partial(HistGradientBoostingClassifier, max_iter=5, learning_rate=0.5), []),
    "xgboost": (partial(XGBClassifier, n_jobs=1, **_BOOSTED), []),
    "lightgbm": (partial(LGBMClassifier, **_LIGHTGBM), []),
    "tree regressor": (partial(LGBMRegressor, **_LIGHTGBM), []),
    "isolation": (
        partial(IsolationForest, n_estimators=5, max_samples=16, contamination=0.3, random_state=0),
        [],
    ),
    "logistic": (LogisticRegression, _SCALED),
    "scorecard": (LogisticRegression, _BINNED),
    "svm": (LinearSVC, _SCALED),
    "linear regressor": (LinearRegression, _SCALED),
}


class Judge(NamedTuple):
    """A model and a target, and the same as a function from exact states to whether each has the target."""

    model: Any
    target: Any
    accepts: Any


@dataclass
class Case:
    problem: Any
    row: dict
    query: Query
    encoded: np.ndarray  # the row as c3g holds it
    answers: list  # every brute_force.Result that answers the query, the best first
    compiled: dict  # back ends, which the cases of one problem share

    def supported_by(self, backend):
        return portfolio.backend_class(backend).supports(self.query)

    def solve(self, backend, budget=None, incumbent=UNKNOWN):
        key = backend, Structure.of(self.query)
        if key not in self.compiled:
            self.compiled[key] = portfolio.backend_class(backend)(key[1])
        (search,) = self.compiled[key].searches(self.query, self.encoded[None])
        return search(budget or Budget(), incumbent)

    def actions(self, solution):
        """A solution's actions in brute force's terms."""
        features = self.query.features
        named = {features[p].name: features[p].decode(value) for p, value in solution.actions.items()}
        return brute_force.exact(self.problem, named)

    def encode(self, result):
        """A brute-force result's actions in c3g's terms."""
        causal = self.query.causal
        return {causal.index[name]: _held(causal[name], value) for name, value in result.actions.items()}

    def __str__(self):
        query, names = self.query, self.query.causal.names
        asked = [str(target) for _, target in query.requirements], query.aim, query.max_changes
        named = (
            query.subject is not None and names[query.subject],
            [[names[p] for p in a] for a in query.avoid],
        )
        return f"{self.problem}\n{self.problem.record(self.row)}\n{asked} {named}\n{self.answers[:2]}"


def random_cases(kind, seed, constraint=None, special=False, equations=False, forms=(), cost=None):
    """For each row: the cheapest answer and its alternative; and for one row, every other aim.

    `constraint` makes the body of one more constraint from the problem.
    """
    rng, kinds = random.Random(f"{kind} {seed}"), kind.split("+")
    problem = random_problem(
        f"{kind} {seed}",
        linear=seed % 2 == 1,
        special=special,
        equations=equations,
        forms=forms,
        cost=cost,
        shifts=seed % 4 == 2,
        data=None if kind == "rules" else True,
    )
    judges = [_judge(problem, each, rng, alone=len(kinds) == 1) for each in kinds]
    if constraint is not None:
        problem.constraints.append(constraint(problem))
    query, rows = _query(problem, judges)
    compiled = {}
    for place, (row, encoded) in enumerate(zip(problem.rows, rows, strict=True)):
        valid = brute_force.interventions(problem, row, max_changes=None)
        for judge in judges:
            valid = [r for r, ok in zip(valid, judge.accepts([r.state for r in valid]), strict=True) if ok]
        queries = [query, *(_other_aims(query, rng) if place == seed % 4 else ())]
        for asked in queries:
            if asked.has_coded_subject(encoded[None])[0]:  # which reaches no back end
                continue
            answers = _ranked(problem, row, asked, valid)
            yield Case(problem, row, asked, encoded, answers, compiled)
            if asked is query and answers and answers[0].actions and place < 2:
                acted = frozenset(query.causal.index[name] for name in answers[0].actions)
                other = replace(query, avoid=(acted,))
                yield Case(problem, row, other, encoded, _ranked(problem, row, other, valid), compiled)


def fitted(problem, kind, three_classes=False):
    X, y = problem.training_set()
    estimator, steps = MODELS[kind]
    words = [feature.name for feature in problem.features if feature.categories]
    numbers = [name for name in X if name not in words]
    if three_classes:
        ranks = X.iloc[:, 0].rank(na_option="top")
        y = np.where(y == 1, 1, np.where(ranks > ranks.median(), 2, 0))
        y[:3] = 0, 1, 2
    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), words),
        (make_pipeline(*(step() for step in steps)) if steps else "passthrough", numbers),
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return make_pipeline(columns, estimator()).fit(X, y)


def _judge(problem, kind, rng, alone):
    """Beside another model, the target leans toward "yes", so that the two can often agree."""
    if kind == "rules":
        wanted = ["yes", "no"] if len(problem.decisions) > 1 and rng.random() < 0.05 else ["yes"]
        return Judge(None, wanted, lambda states: [label in wanted for label in problem.predict(states)])

    three_classes = rng.random() < 0.3 and alone and kind != "isolation"
    model = fitted(problem, kind, three_classes)
    predict, low, high = (
        model.predict,
        *rng.choice([(0.5, 1), (0.3, 1), (0, 0.2), (0.25, 0.6)][: 4 if alone else 2]),
    )
    if is_regressor(model):
        target = c3g.Between(low or None, high if high < 1 else None)
    elif kind not in ("svm", "isolation") and rng.random() < 0.35:
        target, predict = c3g.Probability(1, low, high), lambda X: model.predict_proba(X)[:, 1]
    else:
        target = rng.choice([[1], [1, 2], [2]]) if three_classes else [1]
    accepts = partial(np.isin, test_elements=target) if isinstance(target, list) else target.accepts
    return Judge(model, target, lambda states: accepts(predict(problem.frame(states))) if states else [])


def _query(problem, judges):
    first, *others = (
        c3g.RuleModel.parse(problem.model_text) if judge.model is None else judge.model for judge in judges
    )
    limits = arguments.Limits(
        **problem.options, also=[(m, j.target) for m, j in zip(others, judges[1:], strict=True)]
    )
    batch = problem.explainer(first)._batch(problem.frame(problem.rows), judges[0].target, limits)
    return batch.query, batch.before


def _other_aims(query, rng):
    yield replace(query, aim="costliest", max_changes=rng.choice([1, 2, None]))
    ordered = [position for position, feature in enumerate(query.features) if not feature.unordered]
    for aim in ("highest", "lowest") if ordered else ():
        yield replace(query, aim=aim, subject=rng.choice(ordered), max_changes=rng.choice([1, 2, None]))


def _ranked(problem, row, query, valid):
    """Those of the `valid` results that are within the query's limits, the best first."""
    names = query.causal.names
    relevant = {names[position] for position in query.relevant}
    earlier = [{names[position] for position in positions} for positions in query.avoid]

    def gain(result):
        if query.subject is None:
            return 0
        feature = problem.feature(names[query.subject])
        old, new = (brute_force.place(feature, state[feature.name]) for state in (row, result.state))
        if old is None:  # filling in a missing value counts as a rise
            return new + 10**9 if new is not None and query.aim == "highest" else 0
        return new - old if query.aim == "highest" else old - new

    def allowed(result):
        acted = set(result.actions)
        return (
            acted <= relevant
            and (query.max_changes is None or len(acted) <= query.max_changes)
            and (query.aim == "cheapest" or acted)
            and (query.subject is None or gain(result) > 0)
            and not any(each <= acted for each in earlier)
        )

    def key(result):
        cost, *ties = brute_force.rank(problem, result)
        return (
            -gain(result),
            -cost if query.aim == "costliest" else cost,
            *ties,
            _preference(query, row, result),
        )

    return sorted(filter(allowed, valid), key=key)


def _preference(query, row, result):
    total = 0.0
    for name, value in result.actions.items():
        feature, start = query.causal[name], result.settled[name]
        is_flat = feature.unordered or start is None or _held(feature, row[name]) in feature.special
        start = objective.usual_value(feature) if is_flat else _held(feature, start)
        move, rates = _held(feature, value) - start, objective.Level("preference").rates(feature)
        total += rates.fixed + rates.linear * abs(move) / feature.width + rates.downward * (move < 0)
    return total


def _held(feature, value):
    return float(value if feature.categories is None else feature.codes[value])
