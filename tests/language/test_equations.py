"""Structural equations. The back ends meet them in test_conformance.py."""

import random

import brute_force
import numpy as np
import pytest
from random_problems import assert_cheapest, random_problem

import c3g
from c3g.language.evaluate import Truth
from c3g.language.ground import Kind

HEART = """range(age, 20, 90).  range(hr, 60, 220).  fillable(age).
hr ~ 220 - age :- age <= 50.
hr ~ 260 - 2 * age :- 50 < age <= 80."""
FAST = c3g.RuleModel.parse('label("fast") :- hr > 150. otherwise("slow").')


def explainer(*texts):
    return c3g.Explainer(FAST, rules=[c3g.Rules.parse(text, f"{n}.lp") for n, text in enumerate(texts)])


@pytest.mark.parametrize(
    ("age", "new_age", "new_hr"),
    [(40, 45, 170), (40, 60, 135), (60, 40, 215), (40, 85, 175), (85, 40, 175), (np.nan, 40, 175)],
    ids=["within", "across", "back", "none holds", "none held", "filled in"],
)
def test_the_row_keeps_its_residual(age, new_age, new_hr):
    assert explainer(HEART).what_if({"age": age, "hr": 175}, {"age": new_age}).state["hr"] == new_hr


def test_an_action_goes_on_from_where_the_equation_leaves_the_feature():
    done = explainer(HEART).what_if({"age": 40, "hr": 175}, {"age": 60, "hr": 119})
    assert done.cost == pytest.approx(20 / 70 + (135 - 119) / 160)


def test_the_answer_names_both_pieces_and_no_exception():
    answer = explainer(HEART + "indirect(hr).").counterfactual({"age": 40, "hr": 175})
    assert "hr then falls from 175 to 149 (0.lp:2, 0.lp:3)" in str(answer)
    assert not answer.exceptions


def test_the_ground_rules_grow_in_proportion_to_the_pieces():
    text = "town(1..100). rent ~ 5 * T + size :- town(T), place = T."
    kinds = {"rent": Kind(), "size": Kind(), "place": Kind(tuple(range(1, 101)))}
    assert len(c3g.Rules.parse(text).ground(kinds).shifts) == 300


def test_a_pool_in_the_body_is_one_piece():
    pooled = "range(age, 20, 90). range(hr, 60, 220). hr ~ 220 - age :- age > (30; 40)."
    assert explainer(pooled).what_if({"age": 35, "hr": 175}, {"age": 45}).state["hr"] == 165


@pytest.mark.parametrize(
    ("other", "fault"), [("hr ~ 90 - age :- age > 80.", "in two files"), ("hr = 60 :- age > 80.", "~ and =")]
)
def test_files_that_clash_are_both_shown(other, fault):
    with pytest.raises(c3g.C3GError, match=rf"(?s)1\.lp:1: hr .*{fault}.*\^.*0\.lp:\d.*\^"):
        explainer(HEART, other).counterfactual({"age": 40, "hr": 175})


def test_a_model_holds_no_equation():
    with pytest.raises(c3g.C3GError, match="holds no equations"):
        c3g.RuleModel.parse('label("a") :- hr > 1. hr ~ age. otherwise("b").')


@pytest.mark.seeds(40)
def test_pieces_are_refused_exactly_when_two_can_hold(seed):
    rng = random.Random(seed)
    kinds = {"y": Kind(), "a": Kind(), "b": Kind(), "c": Kind(("p", "q", "r"))}
    tests = [f"{name} {op} {n}" for name in "ab" for op in ("<", "<=", "=", "!=", ">") for n in (1, 2)]
    tests += ['c = "p"', 'c = "q"', 'c != "p"', "missing(a)", '2 <= {a > 1; b > 1; c = "q"}']
    bodies = [", ".join(rng.choice(["", "", "not "]) + rng.choice(tests) for _ in range(4)) for _ in range(3)]
    numbers = [0, 1, 1.5, 2, 3, np.nan]
    a, b, c = zip(*((a, b, c) for a in numbers for b in numbers for c in "pqr"), strict=True)
    truth = Truth(len(a), {"a": np.array(a), "b": np.array(b), "c": np.array(c, object)})
    constraints = c3g.Rules.parse("\n".join(f":- {body}." for body in bodies)).ground(kinds).constraints
    overlap = np.any(sum(truth(each.body) for each in constraints) > 1)

    pieces = c3g.Rules.parse("\n".join(f"y ~ {n} :- {body}." for n, body in enumerate(bodies)))
    if overlap:
        with pytest.raises(c3g.C3GError, match="both hold when"):
            pieces.ground(kinds)
    else:
        pieces.ground(kinds)


@pytest.mark.seeds(30)
def test_any_actions_lead_where_brute_force_says(seed):
    problem = random_problem(f"equations {seed}", linear=True, special=seed % 2 == 1, equations=True)
    asked, rng = problem.explainer(), random.Random(seed)
    for row in problem.rows:
        results = brute_force.interventions(problem, row)
        for result in rng.sample(results, min(6, len(results))):
            done = asked.what_if(problem.record(row), problem.record(result.actions))
            assert brute_force.exact(problem, done.state) == result.state, problem
            assert done.cost == pytest.approx(float(result.cost)), problem


@pytest.mark.seeds(10)
def test_the_answer_is_the_cheapest(seed):
    problem = random_problem(f"cheapest {seed}", linear=seed % 3 > 0, equations=True)
    asked = problem.explainer()
    for row in problem.rows:
        if problem.predict([row]) != ["yes"]:
            answer = asked.counterfactual(problem.record(row), "yes", **problem.options)
            assert_cheapest(problem, row, answer, brute_force.reaching(problem, row))
