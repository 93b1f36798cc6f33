"""Alternatives against trying every intervention."""

import brute_force
import pytest
from random_problems import assert_cheapest, random_problem

import c3g

ROW = {"a": 0, "b": 0, "c": 0}


@pytest.fixture
def explainer():
    text = 'label("yes") :- a >= 2. label("yes") :- b >= 1, c >= 2. label("yes") :- c >= 7.'
    return c3g.Explainer(c3g.RuleModel.parse(text, otherwise="no"), ranges=dict.fromkeys(ROW, (0, 10)))


@pytest.mark.seeds(25)
def test_each_is_the_cheapest_that_repeats_no_earlier_one(seed):
    problem = random_problem(f"alternatives {seed}", linear=seed % 5 == 4)
    explainer, k = problem.explainer(), 2 + seed % 4
    for row in problem.rows[:2]:
        answers = explainer.alternatives(problem.record(row), "yes", k=k, **problem.options)
        first = explainer.counterfactual(problem.record(row), "yes", **problem.options)
        assert answers[0].changes.equals(first.changes)
        if problem.predict([row]) == ["yes"]:
            assert [answer.status for answer in answers] == ["already"]
            continue
        left = brute_force.reaching(problem, row)
        for answer in answers:
            assert_cheapest(problem, row, answer, left)
            if left:
                acted = problem.replay(row, answer).actions.keys()
                left = [result for result in left if not acted <= result.actions.keys()]
        assert len(answers) == k or (len(answers) < k and not left), f"{problem}\n{row}"


def test_the_list_ends_when_the_routes_do(explainer):
    answers = explainer.alternatives(ROW, k=10)
    assert [sorted(answer.changes.feature) for answer in answers] == [["a"], ["b", "c"], ["c"]]
    assert [answer.cost for answer in answers] == pytest.approx([0.2, 0.3, 0.7])


def test_a_row_without_an_answer_gets_one_entry_that_says_so(explainer):
    assert [answer.status for answer in explainer.alternatives(ROW, actionable=["b"])] == ["infeasible"]


@pytest.mark.parametrize("k", [0, -1, 1.5, "3", None])
def test_k_is_a_count(explainer, k):
    with pytest.raises(c3g.C3GError, match=r"\bk\b"):
        explainer.alternatives(ROW, k=k)
