"""Steps, regions, what-if and reasons against brute force."""

import random
from fractions import Fraction
from itertools import combinations, permutations, product

import brute_force
import pytest
from answer_cases import KINDS, random_case
from random_problems import shown

from c3g.queries import regions, steps
from c3g.results.regions import Choices

RULES, FITTED = KINDS[:2], KINDS[2:]


def check_steps(case, row, answer, best_order=True):
    problem, failure = case.problem, shown(case.problem, row, answer, answer)
    actions = problem.replay(row, answer).actions
    subsets = [frozenset(c) for size in range(1, len(actions) + 1) for c in combinations(actions, size)]
    works = dict(zip(subsets, case.works(row, [{f: actions[f] for f in s} for s in subsets]), strict=True))
    taken, state, early = frozenset(), dict(row), False
    for step in answer.steps:
        early |= bool(taken) and works[taken][1]
        now = taken | {action.feature for action in step.actions}
        assert works[now][0], failure
        assert not best_order or not any(works[s][0] for s in subsets if taken < s < now), failure
        for change in (*step.effects, *step.actions):
            state |= brute_force.exact(problem, {change.feature: change.after})
        reached = brute_force.apply(problem, row, {f: actions[f] for f in now}).state
        assert brute_force.is_close(state, reached), failure
        taken = now
    assert taken == set(actions), failure
    assert sum(step.cost for step in answer.steps) == pytest.approx(answer.cost), failure
    timely = (
        all(works[frozenset(order[:size])] == (True, False) for size in range(1, len(order)))
        for order in permutations(actions)
    )
    assert not (best_order and early and any(timely)), failure


def points(values):
    if isinstance(values, Choices):
        return list(values.values)
    low, high, step = (Fraction(f"{end:.12g}") for end in (values.low, values.high, values.step))
    return [low + count * step for count in range(int((high - low) / step) + 1)]


def check_region(case, row, answer, widest):
    problem, failure = case.problem, shown(case.problem, row, answer, answer.region)
    actions = problem.replay(row, answer).actions
    box = {name: points(values) for name, values in answer.region.items()}

    def all_work(sides):
        inside = [dict(zip(sides, point, strict=True)) for point in product(*sides.values())]
        return set(case.works(row, inside)) == {(True, True)}

    assert box.keys() == actions.keys(), failure
    assert all(value in box[name] for name, value in actions.items()), failure
    assert all_work(box), failure
    for name, values in box.items() if widest else ():
        feature = problem.feature(name)
        beside = feature.categories or (values[0] - feature.step, values[-1] + feature.step)
        for value in set(beside).intersection(brute_force.choices(problem, feature, row)) - set(values):
            assert not all_work(box | {name: [value]}), failure


def check_plans(case, monkeypatch):
    for row, answer in case.answers():
        check_steps(case, row, answer)
        check_region(case, row, answer, widest=True)
    # These problems are small, so the ways for large ones must be forced.
    monkeypatch.setattr(steps, "MOST_ORDERED", 0)
    monkeypatch.setattr(regions, "FEW_VALUES", 0)
    monkeypatch.setattr(regions, "PROBES", 2)
    monkeypatch.setattr(regions, "FEW_CELLS", 3)
    monkeypatch.setattr(regions, "MOST_CELLS", 4)
    for row, answer in case.answers():
        check_steps(case, row, answer, best_order=False)
        check_region(case, row, answer, widest=False)


@pytest.mark.seeds(12)
@pytest.mark.parametrize("kind", RULES)
def test_steps_and_regions_of_rule_models(seed, kind, monkeypatch):
    check_plans(random_case(seed, kind), monkeypatch)


@pytest.mark.seeds(2)
@pytest.mark.parametrize("kind", FITTED)
def test_steps_and_regions_of_fitted_models(seed, kind, monkeypatch):
    check_plans(random_case(seed, kind), monkeypatch)


@pytest.mark.seeds(12)
@pytest.mark.parametrize("kind", RULES)
def test_what_if_equals_the_reference(seed, kind):
    case, rng = random_case(seed, kind), random.Random(seed)
    problem = case.problem
    for row in problem.rows * 2:
        acted = rng.sample(problem.features, rng.randrange(3))
        actions = {f.name: rng.choice(f.categories or (*f.grid, f.grid[-1] + 2 * f.step)) for f in acted}
        told = case.explainer.what_if(problem.record(row), problem.record(actions))
        result, failure = brute_force.apply(problem, row, actions), f"{problem}\n{row}\n{actions}\n{told}"
        assert told.admissible == result.admissible, failure
        assert [told.outcome] == problem.predict([row])
        if result.admissible:
            assert brute_force.exact(problem, told.state) == result.state, failure
            assert told.cost == pytest.approx(float(result.cost)), failure
            assert [told.new_outcome] == problem.predict([result.state]), failure
        else:
            assert (told.state, told.cost) == (None, None)
            if not any(key[0] == "effect" for key in result.broken):  # after a conflict, no state is defined
                lines = {
                    problem.line_of(key) for key in result.broken if key[0] not in ("choice", "fillable")
                }
                assert lines <= {source.line for source in told.broken}, failure


def forces(case, row, names, values_of):
    sides = [[row[f.name]] if f.name in names else values_of(f, row) for f in case.problem.features]
    states = [dict(zip((f.name for f in case.problem.features), p, strict=True)) for p in product(*sides)]
    return len(set(case.model([row, *states]))) == 1


@pytest.mark.seeds(10)
@pytest.mark.parametrize("kind", RULES)
def test_the_values_that_rules_name_force_the_outcome(seed, kind):
    case = random_case(seed, kind)
    for row in case.problem.rows:
        reasons = case.explainer.why(case.problem.record(row))
        assert [reasons.outcome] == case.model([row])
        assert forces(case, row, reasons.values, lambda f, _: [*(f.categories or f.grid), None]), reasons


def usual_values(feature, row):
    return feature.categories or {*feature.grid, row[feature.name]}


def possible_values(feature, row):
    """Also those between the data's values, and up to the ends of a declared range."""
    between = (value + feature.step / 2 for value in feature.grid[:-1])
    return {*usual_values(feature, row), *between, *(feature.range or ())}


@pytest.mark.seeds(3)
@pytest.mark.parametrize("kind", ["forest", "linear"])
def test_reasons_of_fitted_models_force_the_outcome_and_are_minimal(seed, kind):
    case = random_case(seed, kind)
    for row in case.problem.rows[:2]:
        reasons = case.explainer.why(case.problem.record(row))
        failure = f"{case.problem}\n{row}\n{reasons}"
        assert reasons.minimal
        assert forces(case, row, reasons.values, usual_values), failure
        for name in reasons.values:
            assert not forces(case, row, reasons.values.keys() - {name}, possible_values), failure
