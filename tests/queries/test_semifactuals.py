"""Semifactuals against trying every intervention."""

import re

import brute_force
import pandas as pd
import pytest
from brute_force import place, rank
from random_problems import assert_extremes, checked, random_problem, shown

import c3g

ROW = {"income": 5000, "debt": 100, "pet": "cat"}


@pytest.fixture
def explainer():
    model = c3g.RuleModel.parse('label("yes") :- income >= 3000, debt <= 500.', otherwise="no")
    rules = 'range(income, 0, 10000). range(debt, 0, 1000). categories(pet, ("cat", "dog")).'
    return c3g.Explainer(model, rules=c3g.Rules.parse(rules))


def problem_and_limits(name, seed):
    linear = seed % 5 == 4
    problem = random_problem(f"{name} {seed}", linear=linear, cost="l1" if linear else None)
    return problem, {"actionable": problem.options.get("actionable"), "max_changes": (1, 2, None)[seed % 3]}


def semifactuals(problem, row, limits):
    keeping = brute_force.reaching(problem, row, problem.predict([row])[0], **limits)
    return [result for result in keeping if result.actions]


def lies_between(feature, value, start, end):
    if start is None or (feature.categories and not feature.ordered):
        return value == end
    low, high = sorted([place(feature, start), place(feature, end)])
    return low <= place(feature, value) <= high


@pytest.mark.seeds(20)
def test_the_extreme_value_is_reached_at_the_least_cost(seed):
    problem, limits = problem_and_limits("extreme", seed)
    explainer, row = problem.explainer(), problem.rows[0]
    allowed = semifactuals(problem, row, limits)
    assert_extremes(problem, row, explainer, allowed, limits)


def on_the_way(problem, row, results, way):
    def leads_there(name, value):
        return name in way and lies_between(problem.feature(name), value, row[name], way[name])

    return [result for result in results if all(leads_there(*action) for action in result.actions.items())]


def on_features_read(problem, results):
    tests = " ".join(line for line in problem.model_text.splitlines() if ":-" in line)
    return [result for result in results if result.actions.keys() <= set(re.findall(r"\b[a-d]\b", tests))]


@pytest.mark.seeds(25)
def test_even_if_is_the_costliest_on_the_way_to_the_counterfactual(seed):
    problem, limits = problem_and_limits("even if", seed)
    explainer = problem.explainer()
    for row in problem.rows[:2]:
        flip = explainer.counterfactual(problem.record(row), actionable=limits["actionable"])
        way = {} if flip.state is None else problem.replay(row, flip).actions
        allowed = semifactuals(problem, row, limits)
        allowed = on_the_way(problem, row, allowed, way) or on_features_read(problem, allowed)
        answer = explainer.semifactual(problem.record(row), **limits)
        failure = shown(problem, row, answer, limits, way)
        assert answer.status == ("optimal" if allowed else "infeasible"), failure
        if allowed:
            assert checked(problem, row, answer, allowed).cost == max(r.cost for r in allowed), failure


@pytest.mark.parametrize("aim", [{}, {"maximize": "debt"}, {"minimize": "income"}])
def test_a_batch_gives_the_answers_of_single_calls(explainer, aim):
    rows = [ROW, {**ROW, "income": 2000}, {**ROW, "income": 3000, "debt": 500}, ROW]
    batch = explainer.semifactuals(pd.DataFrame(rows), **aim)
    for row, answer in zip(rows, batch, strict=True):
        single = explainer.semifactual(row, **aim)
        assert (answer.status, answer.cost) == (single.status, single.cost)
        assert answer.changes.equals(single.changes)


def test_even_if_stops_one_step_short(explainer):
    assert explainer.semifactual(ROW).state.to_dict() == {**ROW, "income": 3000}
    assert explainer.semifactual({**ROW, "income": 2000}).state.to_dict() == {**ROW, "income": 2999}


@pytest.mark.parametrize(
    ("aim", "named"),
    [
        ({"maximize": "dept"}, "dept"),
        ({"minimize": "pet"}, "pet"),
        ({"maximize": "debt", "minimize": "income"}, "maximize"),
    ],
)
def test_an_aim_that_means_nothing_is_named(explainer, aim, named):
    with pytest.raises(c3g.C3GError, match=named):
        explainer.semifactual(ROW, **aim)


@pytest.mark.seeds(25)
def test_each_alternative_is_the_costliest_that_repeats_no_earlier_one(seed):
    problem, limits = problem_and_limits("other even ifs", seed)
    limits["max_changes"] = limits["max_changes"] or 4
    explainer, row = problem.explainer(), problem.rows[0]
    answers = explainer.alternatives(problem.record(row), k=5, semifactual=True, **limits)
    assert answers[0].changes.equals(explainer.semifactual(problem.record(row), **limits).changes)

    def cheapest(results):
        """Several, where only the last tie-break parts them."""
        least = min((rank(problem, result) for result in results), default=None)
        return [result.actions for result in results if rank(problem, result) == least] or [{}]

    left = semifactuals(problem, row, limits)
    flips = brute_force.reaching(
        problem, row, problem.predict([row])[0].__ne__, **limits | {"max_changes": None}
    )
    flip = explainer.counterfactual(problem.record(row), actionable=limits["actionable"])
    way = {} if flip.state is None else problem.replay(row, flip).actions
    for answer in answers if answers[0].state is not None else ():
        result, failure = checked(problem, row, answer, left), shown(problem, row, answer, limits)
        options = [
            on_the_way(problem, row, left, way)
            or on_the_way(problem, row, left, other)
            or on_features_read(problem, left)
            for other in cheapest(flips)
        ]
        assert answer.status == "optimal", failure
        assert any(result in each and result.cost == max(r.cost for r in each) for each in options), failure
        left, flips = (
            [r for r in rs if not result.actions.keys() <= r.actions.keys()] for rs in (left, flips)
        )
    assert len(answers) == 5 or not on_features_read(problem, left), problem


def test_alternatives_stop_short_of_each_route():
    model = c3g.RuleModel.parse(
        'label("yes") :- income >= 3000. label("yes") :- debt <= 100.', otherwise="no"
    )
    explainer = c3g.Explainer(model, ranges={"income": (0, 10000), "debt": (0, 10000)})
    answers = explainer.alternatives({"income": 2000, "debt": 2000}, semifactual=True)
    assert [list(answer.state) for answer in answers] == [[2999, 2000], [2000, 101]]
