"""A column of numbers that is held as categories keeps its numbers for the model."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression

import c3g

VALUES = {"code": [35, -10, 50, 20], "flag": [False, True], "x": list(range(6))}
MODELS = {
    "linear": lambda: LogisticRegression(max_iter=1000),
    "forest": lambda: RandomForestClassifier(5, max_depth=4, random_state=0),
    "boosting": lambda: HistGradientBoostingClassifier(max_iter=5, learning_rate=0.5),
}
DECLARED = ["categorical(code).", "categories(code, (35, -10, 50, 20)).", "ordered(code, (35, -10, 50, 20))."]
EVERYBODY = pd.DataFrame(product(*VALUES.values()), columns=list(VALUES))


@pytest.fixture(scope="module", params=product(MODELS, DECLARED), ids=" ".join)
def case(request):
    """The explainer, everybody's label, and some people by their place."""
    kind, rules = request.param
    X = EVERYBODY.sample(400, replace=True, random_state=0)
    model = MODELS[kind]().fit(X, (X.code / 15 - 2 * X.flag + X.x > 3.2).astype(int))
    explainer = c3g.Explainer(model, X, rules=c3g.Rules.parse(rules), weights={"code": 0.33})
    return explainer, pd.Series(model.predict(EVERYBODY)), range(1, len(EVERYBODY), 7), "ordered" in rules


def alike(place, names):
    """Who has this person's values for the features."""
    return (EVERYBODY[names] == EVERYBODY.loc[place, names]).all(axis=1)


def person(place):
    return EVERYBODY.iloc[[place]]


def test_the_cheapest_change_and_its_region(case):
    explainer, labels, places, ordered = case
    ranks = EVERYBODY.code.map(VALUES["code"].index)
    for place in places:
        moves = (ranks - ranks[place]).abs()
        costs = 0.33 * (moves / 3 if ordered else moves > 0) + ~alike(place, ["flag"])
        costs += (EVERYBODY.x - EVERYBODY.x[place]).abs() / 5
        answer = explainer.counterfactual(person(place))
        assert (answer.status, answer.cost) == (
            "optimal",
            pytest.approx(costs[labels != labels[place]].min()),
        )
        inside = alike(place, [name for name in VALUES if name not in answer.region])
        for name, values in answer.region.items():
            inside &= EVERYBODY[name].map(values.__contains__)
        assert set(labels[inside]) == {1 - labels[place]}


def test_the_reasons_force_the_outcome_and_none_is_spare(case):
    explainer, labels, places, _ = case
    for place in places:
        names = list(explainer.why(person(place)).values)
        assert labels[alike(place, names)].nunique() == 1
        for name in names:
            assert labels[alike(place, [other for other in names if other != name])].nunique() == 2


def test_the_leeway(case):
    explainer, labels, places, ordered = case
    for place in places:
        keeping = set(EVERYBODY.code[alike(place, ["flag", "x"]) & (labels == labels[place])])
        found, codes = explainer.leeway(person(place))["code"], VALUES["code"]
        if not ordered:
            assert set(found.categories) == keeping
            continue
        low, high = codes.index(found.low), codes.index(found.high)
        assert set(codes[low : high + 1]) <= keeping
        assert not {*codes[:low][-1:], *codes[high + 1 :][:1]} & keeping


@pytest.mark.parametrize("name", ["code", "flag"])
def test_the_audit(case, name):
    explainer, labels, *_ = case
    flips = labels.groupby([EVERYBODY[other] for other in VALUES if other != name]).transform("nunique") > 1
    assert explainer.audit(name, EVERYBODY).status.tolist() == np.where(flips, "changes", "safe").tolist()
    assert explainer.audit(name).status == ("changes" if flips.any() else "safe")


def test_slopes_on_one_hot_columns():
    jobs = pd.get_dummies(pd.Series(list("abbbcc")), prefix="job", dtype=int)
    model = LogisticRegression().fit(jobs, [0, 1, 1, 1, 0, 0])
    model.coef_, model.intercept_ = np.array([[-1.0, 0.0, 3.0]]), np.array([-1.0])
    rules = c3g.Rules.parse("one_hot(job, (job_a, job_b, job_c)).")
    answers = c3g.Explainer(model, jobs, rules=rules).counterfactuals(jobs.head(2))
    assert (set(answers.status), answers.states.job_c.tolist()) == ({"optimal"}, [1, 1])


@pytest.mark.parametrize("kind", MODELS)
def test_a_row_brings_a_number_that_the_data_lacks(kind):
    X = EVERYBODY.sample(400, replace=True, random_state=0)
    model = MODELS[kind]().fit(X, ((X.code > 40) & (X.x > 2)).astype(int))
    data = X[X.code < 40]
    explainer = c3g.Explainer(model, data, rules=c3g.Rules.parse("categorical(code)."), immutable=["code"])
    assert explainer.counterfactual({"code": -10, "flag": True, "x": 0}).status == "infeasible"
    row = {"code": 50, "flag": True, "x": 0}
    least = model.predict(pd.DataFrame([row | {"x": x} for x in range(6)])).argmax()
    assert explainer.counterfactual(row, actionable=["x"]).state["x"] == least > 0
