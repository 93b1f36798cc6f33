"""Models that can only be asked: against brute force, and against optima that are known in closed form."""

import pickle
import time

import brute_force
import numpy as np
import pandas as pd
import pytest
from random_problems import checked, random_problem
from random_queries import random_cases
from scipy.optimize import linprog
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC, SVR

import c3g
from c3g.solve.budget import Budget
from c3g.solve.heuristic.action_space import ActionSpace
from c3g.solve.heuristic.local_search import local_search
from c3g.solve.query import UNKNOWN, Solution

NAMES = [f"x{number}" for number in range(8)]
SLOPES = np.array([3.0, -2.5, 2.0, 1.5, -1.0, 0.7, 0.3, 0.0])


@pytest.fixture(scope="module")
def data():
    values = np.random.default_rng(0).integers(0, 1001, (400, len(NAMES))) / 1000
    values[:2] = [[0], [1]]
    return pd.DataFrame(values, columns=NAMES)


def score(frame):
    return frame[NAMES].to_numpy(float) @ SLOPES


def linear(frame):
    return score(frame) >= 4.5


def refused(data, count):
    return data[score(data) < 2].iloc[2 : 2 + count]


def least_cost(row, slopes, needed, **equalities):
    """By linear programming, over moves up and down within [0, 1]."""
    bounds = [(0, 1 - value) for value in row] + [(0, value) for value in row]
    gains = [[*-slopes, *slopes]]
    return linprog(np.ones(2 * len(row)), gains, [row @ slopes - needed], bounds=bounds, **equalities).fun


def hidden(problem):
    return problem.explainer(c3g.RuleModel.parse(problem.model_text).predict)


def lacking(problem):
    return [row for row in problem.rows if problem.predict([row]) != ["yes"]]


def actions_of(answer):
    direct = answer.changes[answer.changes.kind == "direct"]
    return dict(zip(direct.feature, direct.after, strict=True))


@pytest.mark.seeds(12)
def test_a_small_problem_gets_its_cheapest_answer_but_no_proof(seed):
    problem = random_problem(seed, linear=seed % 2)
    explainer = hidden(problem)
    for row in lacking(problem):
        answer = explainer.counterfactual(problem.record(row), "yes", **problem.options)
        allowed = brute_force.reaching(problem, row)
        assert answer.status == ("feasible" if allowed else "unknown")
        if allowed:
            assert checked(problem, row, answer, allowed).cost <= min(each.cost for each in allowed) + 1e-6
            assert answer.lower_bound == 0


@pytest.mark.parametrize(("kind", "problems"), [("rules", 16), ("rules+forest", 4)])
def test_local_search_is_valid_under_every_aim_and_nearly_always_best(kind, problems):
    """The problems are so small that the back end itself would try every intervention."""
    best = []
    for seed in range(problems):
        for case in random_cases(kind, seed):
            space = ActionSpace(case.query, case.encoded)
            if not space.options:
                continue
            solution = local_search(space, Budget(), UNKNOWN)
            if solution.found:
                assert case.actions(solution) in [answer.actions for answer in case.answers], case
            if case.answers:
                best.append(solution.found and case.actions(solution) == case.answers[0].actions)
    assert len(best) > 2 * problems and np.mean(best) >= 0.9


def test_local_search_starts_from_the_incumbent(data):
    def needle(frame):
        return (frame.x0 == 0.123) & (frame.x1 == 0.456) & (frame.x2 == 0.789)

    batch = c3g.Explainer(needle, data)._batch(data.iloc[[0]], True, c3g.arguments.Limits())
    space, start = ActionSpace(batch.query, batch.before[0]), {0: 0.123, 1: 0.456, 2: 0.789}
    assert local_search(space, Budget(), UNKNOWN) == UNKNOWN
    assert local_search(space, Budget(), Solution("feasible", start | {3: 1.0})).actions == start


def test_a_work_limit_bounds_the_rows_asked_and_repeats_exactly(data):
    asked = []

    def counted(frame):
        asked.append(len(frame))
        return linear(frame)

    explainer, row = c3g.Explainer(counted, data), refused(data, 1)
    first = explainer.counterfactual(row, work_limit=0.02)
    unlimited = explainer.counterfactual(row)
    asked.clear()
    assert actions_of(explainer.counterfactual(row, work_limit=0.02)) == actions_of(first)
    assert sum(asked) < 520 and first.cost > unlimited.cost


def test_even_if_stops_one_step_short_of_the_counterfactual():
    rules = c3g.Rules.parse("range(income, 0, 100000). range(debt, 0, 100000). weight(debt, 3).")
    explainer = c3g.Explainer(lambda rows: rows.income - rows.debt >= 41234, rules=rules)
    row = {"income": 30000, "debt": 5000}
    assert actions_of(explainer.counterfactual(row)) == {"income": 46234}
    assert actions_of(explainer.semifactual(row)) == {"income": 46233}
    assert explainer.semifactual(row, minimize="debt").state["debt"] == 0


def test_labels_alone_lead_close_to_the_optimum(data):
    rows = refused(data, 5)
    answers = c3g.Explainer(linear, data).counterfactuals(rows)
    assert linear(answers.states).all()
    assert answers.cost.sum() <= 1.05 * sum(least_cost(row, SLOPES, 4.5) for row in rows.to_numpy())


def test_no_action_can_be_left_out_or_made_a_step_smaller(data):
    model = KNeighborsClassifier(7).fit(data, score(data) > 3)
    for answer in c3g.Explainer(model, data).counterfactuals(refused(data, 4), True):
        state, lesser = answer.state.astype(float), []
        for name, value in actions_of(answer).items():
            old = answer.original[name]
            lesser += [{**state, name: old}, {**state, name: round(value + np.sign(old - value) / 1000, 3)}]
        assert model.predict(state.to_frame().T).all() and not model.predict(pd.DataFrame(lesser)).any()


@pytest.mark.parametrize("target", [c3g.Between(4.5), c3g.Between(4.5, 4.51)])
def test_scores_lead_to_the_optimum(data, target):
    rows = refused(data, 4)
    answers = c3g.Explainer(score, data).counterfactuals(rows, target)
    assert target.accepts(score(answers.states)).all()
    assert np.allclose(answers.cost, [least_cost(row, SLOPES, 4.5) for row in rows.to_numpy()], rtol=0.02)


def test_a_regressor_is_brought_down_into_a_band(data):
    model = SVR().fit(data, score(data))
    rows = data[score(data) > 3.5].head(3)
    states = c3g.Explainer(model, data).counterfactuals(rows, c3g.Between(1.0, 1.02)).states
    assert ((model.predict(states) >= 1.0) & (model.predict(states) <= 1.02)).all()


def test_one_of_several_classes_is_reached_by_a_decision_function(data):
    model = SVC().fit(data, np.digitize(score(data), [1, 2, 3]))
    states = c3g.Explainer(model, data).counterfactuals(refused(data, 3), 3).states
    assert (model.predict(states) == 3).all()


class Opaque:
    """An estimator of the user's own."""

    def __init__(self, inner):
        self.classes_, self.feature_names_in_ = inner.classes_, inner.feature_names_in_
        self.predict, self.predict_proba = inner.predict, inner.predict_proba


def test_a_probability_and_a_moved_threshold_are_met_cheaply(data):
    inner = LogisticRegression().fit(data, score(data) > 2)
    strict = FixedThresholdClassifier(inner, threshold=0.9).fit(data, score(data) > 2)
    rows, needed = refused(data, 3), np.log(9) - inner.intercept_[0]
    least = [least_cost(row, inner.coef_[0], needed) for row in rows.to_numpy()]
    for model, target in ((inner, c3g.Probability(True, at_least=0.9)), (strict, True)):
        answers = c3g.Explainer(Opaque(model), data).counterfactuals(rows, target)
        assert (inner.predict_proba(answers.states)[:, 1] >= 0.9).all()
        assert np.allclose(answers.cost, least, rtol=0.03)


def test_labels_that_part_from_the_scores_only_away_from_the_data_still_decide(data):
    inner = LogisticRegression().fit(data, score(data) > 2)
    clear = data[np.abs(inner.decision_function(data)) > 0.2]
    model = FixedThresholdClassifier(inner, threshold=0.53).fit(data, score(data) > 2)
    answers = c3g.Explainer(Opaque(model), clear).counterfactuals(refused(clear, 2), True)
    assert np.allclose(inner.predict_proba(answers.states)[:, 1], 0.531, atol=0.001)


@pytest.mark.parametrize(("model", "target"), [(linear, True), (score, c3g.Between(4.5))])
def test_a_constant_sum_is_kept_by_a_compensating_move(data, model, target):
    rules = c3g.Rules.parse(f"constant_sum(({', '.join(NAMES)})).")
    rows = refused(data, 3)
    answers = c3g.Explainer(model, data, rules=rules).counterfactuals(rows, target)
    balance = {"A_eq": [np.repeat([1, -1], len(NAMES))], "b_eq": [0]}
    assert linear(answers.states).all() and np.allclose(answers.states.sum(axis=1), rows.sum(axis=1))
    assert answers.cost.sum() <= 1.05 * sum(least_cost(r, SLOPES, 4.5, **balance) for r in rows.to_numpy())


def test_actions_that_the_rules_tie_together_are_found_together():
    rules = c3g.Rules.parse(
        """
        range(income, 0, 100000). range(loan, 0, 100000). range(hours, 0, 100).
        categories(status, ("single", "married", "divorced")). categories(role, ("alone", "spouse", "child")).
        :- status = "married", role != "spouse".
        :- status != "married", role = "spouse".
        :- loan > 0.4 * income.
        :- hours > 60.
        """
    )
    explainer = c3g.Explainer(lambda rows: rows.status == "married", rules=rules)
    answer = explainer.counterfactual(
        {"income": 50000, "loan": 23456, "hours": 80, "status": "single", "role": "alone"}
    )
    assert actions_of(answer) == {"status": "married", "role": "spouse", "loan": 20000, "hours": 60}


def test_the_data_leads_to_a_region_that_chance_would_miss(data):
    def near_one_row(frame):
        return (np.abs(frame[NAMES].to_numpy() - data.to_numpy()[7]) <= 0.02).all(axis=1)

    answer = c3g.Explainer(near_one_row, data).counterfactual(data.iloc[9])
    assert answer.cost == pytest.approx(((data.iloc[9] - data.iloc[7]).abs() - 0.02).clip(0).sum(), abs=0.01)


def test_limits_on_actions_hold(data):
    explainer, row = c3g.Explainer(linear, data), dict.fromkeys(NAMES, 0.5)
    assert actions_of(explainer.counterfactual(row, max_changes=2)).keys() == {"x0", "x1"}
    assert actions_of(explainer.counterfactual(row, actionable=NAMES[1:])).keys() <= set(NAMES[1:])
    for impossible in ({"max_changes": 1}, {"max_changes": 0}, {"actionable": ["x7"]}):
        assert explainer.counterfactual(row, **impossible).status == "unknown"


def test_the_model_is_not_asked_about_the_data_s_missing_values(data):
    model = KNeighborsClassifier().fit(data, score(data) > 3)
    gappy = data.mask(np.random.default_rng(1).random(data.shape) < 0.2)
    assert c3g.Explainer(model, gappy).counterfactual(refused(data, 1), True).status == "feasible"


def test_answers_depend_on_neither_order_nor_company_nor_process(data):
    model, rows = SVC().fit(data, score(data) > 3), refused(data, 3)
    together = c3g.Explainer(model, data).counterfactuals(rows, True).states
    explainer = c3g.Explainer(model, data)
    alone = [explainer.counterfactuals(rows.iloc[[place]], True).states for place in (2, 1, 0)]
    pd.testing.assert_frame_equal(pd.concat(alone[::-1]), together, check_exact=True)
    in_a_job = pickle.loads(pickle.dumps(explainer))
    pd.testing.assert_frame_equal(in_a_job.counterfactuals(rows, True).states, together, check_exact=True)


def test_a_tie_that_falls_differently_in_a_batch_does_not_lose_the_answer():
    def tied(rows):
        return rows.income >= 5000 if len(rows) > 1 else rows.income > 5000

    explainer = c3g.Explainer(tied, ranges={"income": (0, 100000)})
    assert actions_of(explainer.counterfactual({"income": 100})) == {"income": 5001}


def test_a_slow_model_is_asked_only_what_the_time_allows(data, monkeypatch):
    clock = [0.0]

    def slow(frame):
        clock[0] += 0.01 * len(frame)
        return score(frame) >= 2.5

    explainer = c3g.Explainer(slow, data)
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    start = clock[0]
    answer = explainer.counterfactual(refused(data, 1), time_limit=3)
    assert answer.status == "feasible" and 2.9 < clock[0] - start < 3.1


def test_a_model_s_own_error_reaches_the_user_and_spoils_nothing(data):
    failing = [True]

    def flaky(frame):
        if failing[0] and len(frame) > 20:
            raise ZeroDivisionError("mine")
        return linear(frame)

    explainer, row = c3g.Explainer(flaky, data), refused(data, 1)
    with pytest.raises(ZeroDivisionError, match="mine"):
        explainer.counterfactual(row)
    failing[0] = False
    fresh = c3g.Explainer(linear, data)
    assert actions_of(explainer.counterfactual(row)) == actions_of(fresh.counterfactual(row))


@pytest.mark.parametrize("model", [lambda rows: linear(rows)[:1], lambda rows: np.zeros((len(rows), 2))])
def test_a_wrong_shape_is_refused(data, model):
    with pytest.raises(c3g.C3GError, match="one outcome for each row"):
        c3g.Explainer(model, data).counterfactual(refused(data, 1))
