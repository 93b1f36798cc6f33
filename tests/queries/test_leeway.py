"""Leeway against trying each step of each feature in turn."""

import json
import math
import pickle

import brute_force
import numpy as np
import pandas as pd
import pytest
from random_problems import random_problem
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import c3g
from c3g.causal.intervention import Intervention
from c3g.solve.query import as_matrix

LOAN = 'label("no") :- balance < 60000. label("no") :- score < 600. otherwise("yes").'
LOAN_RULES = """range(debt, 0, 50000). range(balance, 0, 100000). range(score, 300, 850).
indirect(score).
score >= 620 :- debt = 0.
:- change(balance) < -5000.
"""


def fitted(problem, estimator):
    texts = [feature.name for feature in problem.features if feature.categories]
    encoder = make_column_transformer((OneHotEncoder(), texts), remainder="passthrough", sparse_threshold=0)
    return make_pipeline(encoder, estimator).fit(*problem.training_set())


def ways(feature, old):
    """The values on each side of `old`, nearest first, and on past the end of any range."""
    if feature.categories:
        place = feature.categories.index(old)
        return [*feature.categories[:place][::-1], None], [*feature.categories[place + 1 :], None]
    below, above = math.ceil(old / feature.step) - 1, math.floor(old / feature.step) + 1
    return [[(first + way * n) * feature.step for n in range(12)] for first, way in ((below, -1), (above, 1))]


def assert_agrees(problem, model=None):
    explainer = problem.explainer(model)
    predict = problem.predict if model is None else problem.on_states(model.predict)
    for row in problem.rows[: None if model is None else 1]:
        leeway, (own,) = explainer.leeway(problem.record(row)), predict([row])

        def verdict(name, value, row=row, own=own):
            result = value is not None and brute_force.apply(problem, row, {name: value})
            if not (result and result.admissible):
                return "rules"
            return "keeps" if predict([result.state]) == [own] else "model"

        for feature in problem.features:
            name, old, found = feature.name, row[feature.name], leeway[feature.name]
            shown = f"{problem}\n{problem.record(row)}\n{found}"
            if feature.categories and (old is None or not feature.ordered):
                others = {value: verdict(name, value) for value in feature.categories if value != old}
                assert set(found.categories[1:]) == {v for v in others if others[v] == "keeps"}, shown
                by_model = {value for value, limit in found.excluded if limit.by == "model"}
                assert by_model == {v for v in others if others[v] == "model"}, shown
            elif old is None or old in feature.special:
                assert found.low is found.high is None
            else:
                ends = (found.low, found.below), (found.high, found.above)
                for values, (end, limit) in zip(ways(feature, old), ends, strict=True):
                    stop = next(n for n, value in enumerate(values) if verdict(name, value) != "keeps")
                    assert brute_force.exact(problem, {name: end})[name] == [old, *values][stop], shown
                    assert (limit.by == "model") == (verdict(name, values[stop]) == "model"), shown


@pytest.mark.seeds(25)
def test_leeway_of_rule_models(seed):
    assert_agrees(random_problem(seed))


@pytest.mark.seeds(15)
def test_leeway_with_special_codes(seed):
    assert_agrees(random_problem(seed, linear=seed % 2 == 1, special=True))


@pytest.mark.seeds(15)
def test_leeway_under_arithmetic(seed):
    assert_agrees(random_problem(seed, linear=True))


@pytest.mark.seeds(6)
def test_leeway_of_forests_and_linear_models(seed):
    problem = random_problem(seed, linear=seed % 3 == 0, missing=False)
    forest = RandomForestClassifier(3, max_depth=3, random_state=0)
    assert_agrees(problem, fitted(problem, forest if seed % 2 else LogisticRegression(solver="liblinear")))


@pytest.mark.parametrize(
    "rules",
    [
        "b += 0.37 * change(a). :- a - 2.7 * b > 100.",
        "b = 0.5 * a + 250. :- b > 1200, b < 1201.",
        "b >= 2 * a - 1500. c += 3 * change(b). :- c - a = 1001.",
        "b > 0.77 * a. :- 1.3 * b - a > 3, a > 1500.",
    ],
)
def test_long_walks_under_arithmetic_end_where_trying_every_step_does(rules):
    model = c3g.RuleModel.parse('label("no") :- a + b - c < 77. otherwise("yes").')
    domains = "range(a, 0, 3000). range(b, 0, 9000). range(c, 0, 9000). step(a, 1). step(b, 1). step(c, 1)."
    explainer = c3g.Explainer(model, rules=c3g.Rules.parse(domains + rules))
    row = {"a": 1000, "b": 800, "c": 500}
    found = explainer.leeway(row)["a"]
    causal = explainer._binder.bound_model.causal
    done = Intervention(causal, np.array([1000.0, 800, 500]), as_matrix([{0: a} for a in range(-1, 3002)], 3))
    labels = model.predict(pd.DataFrame(done.after, columns=causal.names))
    failing = done.after[~done.admissible | (labels != "yes"), 0]
    assert (found.low, found.high) == (failing[failing < 1000].max() + 1, failing[failing > 1000].min() - 1)


def test_a_billion_steps_of_a_regressor():
    data = pd.DataFrame({"income": [0, 10**9, 5], "age": [20, 30, 70]})
    model = LinearRegression().fit(data, data.income / 1000 + data.age)
    found = c3g.Explainer(model, data).leeway({"income": 10**6, "age": 30}, c3g.Between(0, 500_000))
    last, beyond = model.predict(pd.DataFrame({"income": found["income"].high + np.arange(2), "age": 30}))
    assert found["income"].low == 0 and last <= 500_000 < beyond
    assert (found["income"].below.by, found["income"].above.by) == ("range", "model")


def test_it_says_what_ends_each_interval():
    explainer = c3g.Explainer(c3g.RuleModel.parse(LOAN), rules=c3g.Rules.parse(LOAN_RULES))
    leeway = pickle.loads(pickle.dumps(explainer.leeway({"debt": 10000, "balance": 70000, "score": 599})))
    table = leeway.table
    assert table.loc["debt", ["low", "high", "low_by", "high_by"]].tolist() == [1, 50000, "model", "range"]
    assert table.loc["balance", ["low", "low_by"]].tolist() == [65000, "rule"]
    assert (leeway["balance"].below.rule.line, leeway["score"].above.rule.line) == (4, 2)
    assert "debt (10,000) can be from 1 to 50,000. If lower: the outcome becomes yes." in str(leeway)
    assert json.loads(json.dumps(leeway.to_dict()))["features"][0]["below"]["outcome"] == "yes"
    assert "dept" not in leeway
    with pytest.raises(c3g.C3GError, match="Did you mean 'debt'"):
        leeway["dept"]


def test_it_refuses_a_black_box_and_a_target_that_the_row_lacks():
    row = {"debt": 10000, "balance": 70000, "score": 599}
    with pytest.raises(c3g.C3GError, match="nothing to keep"):
        c3g.Explainer(c3g.RuleModel.parse(LOAN), pd.DataFrame([row])).leeway(row, "yes")
    with pytest.raises(c3g.C3GError, match="black box"):
        c3g.Explainer(lambda frame: frame.debt > 5, pd.DataFrame([row])).leeway(row)
