"""Whole answers against trying every intervention. test_conformance.py does so for each back end."""

import json
import pickle
import random

import brute_force
import pytest
from random_problems import assert_cheapest, random_problem


def assert_agrees(problem):
    explainer = problem.explainer()
    for row in problem.rows:
        answer = explainer.counterfactual(problem.record(row), "yes", **problem.options)
        if problem.predict([row]) == ["yes"]:
            assert (answer.status, answer.cost) == ("already", 0)
            assert brute_force.exact(problem, answer.state) == row
        else:
            assert_cheapest(problem, row, answer, brute_force.reaching(problem, row))


@pytest.mark.seeds(30)
def test_the_answer_is_the_cheapest(seed):
    assert_agrees(random_problem(seed))


@pytest.mark.seeds(20)
def test_the_answer_is_the_cheapest_with_arithmetic_across_features(seed):
    assert_agrees(random_problem(seed, linear=True))


@pytest.mark.seeds(10)
def test_the_default_target_is_any_other_label(seed):
    problem = random_problem(f"default {seed}")
    explainer = problem.explainer()
    for row, own in zip(problem.rows, problem.predict(problem.rows), strict=True):
        answer = explainer.counterfactual(problem.record(row), **problem.options)
        assert_cheapest(problem, row, answer, brute_force.reaching(problem, row, own.__ne__))


@pytest.mark.seeds(12)
def test_a_batch_in_any_order_gives_the_answers_of_single_calls(seed):
    problem = random_problem(f"batch {seed}", linear=seed % 4 == 3, cost="l1" if seed % 4 == 3 else None)
    frame = problem.frame(problem.rows)
    alone = [
        problem.explainer().counterfactual(problem.record(row), "yes", **problem.options)
        for row in problem.rows
    ]
    explainer, rng = problem.explainer(), random.Random(seed)
    for _ in range(2):
        order = rng.sample(range(4), 4) + rng.choices(range(4), k=2)
        batch = explainer.counterfactuals(frame.iloc[order], "yes", **problem.options)
        assert list(batch.status.items()) == [(place, alone[place].status) for place in order]
        for place, answer, state in zip(order, batch, batch.states.to_dict("records"), strict=True):
            single = alone[place]
            expected = single.original if single.state is None else single.state
            assert brute_force.exact(problem, state) == brute_force.exact(problem, expected), problem
            assert answer.cost == pytest.approx(single.cost)


@pytest.mark.seeds(20)
def test_exceptions_are_the_rules_that_the_row_breaks(seed):
    problem = random_problem(f"exceptions {seed}", linear=seed % 3 == 2)
    answers = problem.explainer().counterfactuals(problem.frame(problem.rows), "yes", max_changes=1)
    for row, answer in zip(problem.rows, answers, strict=True):
        expected = {problem.line_of(key) for key in brute_force.exceptions(problem, row)}
        assert {source.line for source in answer.exceptions} == expected, f"{problem}\n{row}"


@pytest.mark.seeds(10)
def test_every_answer_prints_pickles_and_is_plain_json(seed):
    problem = random_problem(f"telling {seed}", linear=seed % 5 == 4)
    explainer, frame = problem.explainer(), problem.frame(problem.rows)
    for answer in [
        *explainer.counterfactuals(frame, "yes", **problem.options),
        *explainer.semifactuals(frame),
    ]:
        copy = pickle.loads(pickle.dumps(answer))
        assert str(copy) == str(answer)
        assert json.loads(json.dumps(copy.to_dict(), allow_nan=False)) == answer.to_dict()
