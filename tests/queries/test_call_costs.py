"""`weights=` and `max_cost=` for one call, against brute force."""

import pickle
import random
from dataclasses import replace
from fractions import Fraction

import brute_force
import numpy as np
import pandas as pd
import pytest
from random_problems import assert_cheapest, random_problem
from random_queries import fitted

import c3g
from c3g.solve import portfolio

ROW = {"a": 0, "b": 0}


@pytest.fixture
def explainer():
    model = c3g.RuleModel.parse('label("yes") :- a >= 2. label("yes") :- b >= 3.', otherwise="no")
    return c3g.Explainer(model, ranges=dict.fromkeys(ROW, (0, 10)))


def problem_and_model(kind, seed):
    problem = random_problem(
        f"call {kind} {seed}", linear=seed % 3 == 2, data=True, cost=("l1", "l0")[seed % 2]
    )
    if kind == "rules":
        return problem, None, "yes", problem.predict
    model = fitted(problem, kind)
    return problem, model, 1, problem.on_states(model.predict)


@pytest.mark.parametrize("kind", ["rules", "forest", "logistic"])
@pytest.mark.seeds(6)
def test_each_call_has_its_own_weights(seed, kind):
    problem, model, target, predict = problem_and_model(kind, seed)
    explainer, rng = problem.explainer(model), random.Random(seed)
    for count in 2, 1, 0:
        weights = {
            name: Fraction(rng.choice(["0", "0.5", "1", "7"])) for name in rng.sample(problem.columns, count)
        }
        priced = replace(
            problem, features=[replace(f, weight=weights.get(f.name, f.weight)) for f in problem.features]
        )
        for row in problem.rows[:3]:
            if predict([row]) != [target]:
                answer = explainer.counterfactual(
                    problem.record(row), target, weights=weights, **problem.options
                )
                assert_cheapest(priced, row, answer, brute_force.reaching(priced, row, target, predict))


@pytest.mark.parametrize("kind", ["rules", "forest", "logistic"])
@pytest.mark.seeds(6)
def test_max_cost_leaves_the_answers_within_it(seed, kind):
    problem, model, target, predict = problem_and_model(kind, seed)
    explainer = problem.explainer(model)
    for row in problem.rows[:3]:
        if predict([row]) != [target]:
            answers = brute_force.reaching(problem, row, target, predict)
            least = min((each.cost for each in answers), default=1)
            for most in least, least * Fraction("0.9"), least + 1:
                answer = explainer.counterfactual(
                    problem.record(row), target, max_cost=most, **problem.options
                )
                assert_cheapest(problem, row, answer, [each for each in answers if each.cost <= most])


def test_nothing_is_compiled_again(explainer, monkeypatch):
    assert explainer.counterfactual(ROW).state["a"] == 2
    monkeypatch.setattr(portfolio.backend_class("asp"), "__init__", None)
    answer = explainer.counterfactual(ROW, weights={"a": 5}, max_cost=0.3)
    assert (answer.state["b"], answer.cost) == (3, pytest.approx(0.3))


def test_max_cost_is_named_as_the_blocker(explainer):
    answer = explainer.counterfactual(ROW, max_cost=0.1)
    assert [blocker.kind for blocker in answer.blockers] == ["max_cost"]
    assert "the cost may be at most 0.1 (max_cost=)" in str(answer)
    assert answer.blockers.answer.cost == pytest.approx(0.2)


def test_the_other_searches_take_them(explainer):
    assert [a.cost for a in explainer.alternatives(ROW, max_cost=0.25)] == pytest.approx([0.2])
    assert explainer.semifactual(ROW, weights={"a": 5}).state["b"] == 2
    batch = explainer.counterfactuals(pd.DataFrame({"a": [0, 1], "b": 0}), weights={"a": 2}, max_cost=0.25)
    assert list(batch.status) == ["infeasible", "optimal"]
    for changes in batch[1].changes, pickle.loads(pickle.dumps(batch)).changes:
        assert changes.cost.sum() == pytest.approx(0.2)


def test_a_black_box_proves_nothing():
    data = pd.DataFrame({"a": range(11), "b": range(11)})
    explainer = c3g.Explainer(lambda frame: (frame.a >= 2) | (frame.b >= 3), data)
    assert explainer.counterfactual(ROW, max_cost=0.1).status == "unknown"
    assert explainer.counterfactual(ROW).state["a"] == 2
    assert list(explainer.counterfactual(ROW, weights={"a": 5}, max_cost=0.3).state) == [0, 3]


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"weights": {"aa": 1}}, "Did you mean 'a'"),
        ({"weights": {"a": -1}}, "0 or more"),
        ({"weights": [1, 2]}, "dict"),
        ({"max_cost": -1}, "0 or more"),
        ({"max_cost": np.nan}, "0 or more"),
        ({"max_cost": 1, "semifactual": True}, "limits counterfactuals"),
    ],
)
def test_bad_values_are_named(explainer, keywords, words):
    with pytest.raises(c3g.C3GError, match=words):
        explainer.alternatives(ROW, **keywords)
