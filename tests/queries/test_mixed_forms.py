"""Every question against brute force, on problems that mix all the forms of the rule language."""

from functools import lru_cache

import brute_force
import pytest
import test_audit
import test_leeway
from answer_cases import random_case
from random_problems import FORMS, checked, shown
from random_queries import random_cases
from test_answer_parts import check_plans

from c3g.solve import portfolio

KINDS = ["rules", "forest", "linear"]


def options(seed):
    forms = FORMS if seed % 2 else FORMS[:-1]  # with a lever, or without
    cost = "percentile" if seed % 3 == 0 else None
    return {"forms": forms, "cost": cost, "equations": seed % 4 == 1}


@lru_cache
def case_of(seed, kind):
    return random_case(seed, kind, **options(seed))


@pytest.mark.parametrize("kind", ["rules", "xgboost", "logistic"])
@pytest.mark.seeds(3)
def test_every_aim_takes_the_best_actions(seed, kind):
    for case in random_cases(kind, seed, special=seed % 5 == 2, **options(seed)):
        solution = portfolio.solve(case.query, case.encoded)
        failure = f"{case}\n{solution}"
        assert solution.found == bool(case.answers), failure
        assert not solution.found or case.actions(solution) == case.answers[0].actions, failure


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.seeds(2)
def test_answers_and_their_scores(seed, kind):
    case = case_of(seed, kind)
    problem, rows = case.problem, case.problem.frame(case.problem.rows)
    answers = case.explainer.counterfactuals(rows, case.target, **problem.options)
    scores = case.explainer.evaluate(rows, answers, case.target)
    for row, answer, score in zip(problem.rows, answers, scores.itertuples(), strict=True):
        allowed = brute_force.reaching(problem, row, case.target, case.model)
        failure = shown(problem, row, answer, answer, score)
        if answer.status != "already":
            assert answer.found == bool(allowed), failure
        if answer.status in ("optimal", "feasible"):
            result = checked(problem, row, answer, allowed)
            assert result.cost == pytest.approx(min(each.cost for each in allowed)), failure
            assert (score.valid, score.admissible, score.cost) == (True, True, pytest.approx(answer.cost))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.seeds(2)
def test_steps_and_regions(seed, kind, monkeypatch):
    check_plans(case_of(seed, kind), monkeypatch)


@pytest.mark.seeds(2)
def test_the_leeway_of_each_feature(seed):
    test_leeway.assert_agrees(case_of(seed, "rules").problem)


@pytest.mark.seeds(2)
def test_an_audit_claims_nothing_false(seed):
    problem = test_audit.whole_steps(f"curved {seed}", forms=("nonlinear",))
    names = test_audit.audited(problem, seed)
    expected = test_audit.expected(problem, test_audit.everybody(problem), names, problem.predict)
    assert problem.explainer().audit(names).status in (expected, "unknown"), f"{problem}\n{names}"
