"""The tree search where brute force cannot go: against the MILP, and when its budget runs out."""

import signal
import threading
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from xgboost import XGBClassifier

import c3g
from c3g.arguments import Limits
from c3g.solve import portfolio
from c3g.solve.backend import Structure
from c3g.solve.budget import Budget
from c3g.solve.query import UNKNOWN

RULES = [
    "",
    ":- x0 + x1 > 1.5.",
    ":- x2 < x3, changed(x2).  cost(0.05) :- x4 > 0.",
    "x1 += 0.5 * change(x0).  x2 += 0.3 :- changed(x3).",
    "indirect(x5).  x5 = 2 * x0 - x1.",
    "x3 >= x2 + 0.25 :- x0 > 0.  increasing(x3).",
    "constant_sum((x0, x1)).",
]


@cache
def many_numbers(trees, features):
    X, y = make_classification(600, features, n_informative=features - 2, n_redundant=0, random_state=0)
    data = pd.DataFrame(X.round(2)).add_prefix("x")
    return XGBClassifier(n_estimators=trees, max_depth=4, n_jobs=1).fit(data, y), data


def solved_by(name, query, row):
    (search,) = portfolio.backend_class(name)(Structure.of(query)).searches(query, row[None])
    return search(query.budget(), UNKNOWN)


@pytest.mark.parametrize("rules", RULES)
@pytest.mark.parametrize(("cost", "max_changes"), [("l1", None), ("l1", 2), ("l0", None)])
@pytest.mark.seeds(1)
def test_the_milp_has_the_same_optimum_on_fine_steps(seed, rules, cost, max_changes):
    model, data = many_numbers(8, 6)
    explainer = c3g.Explainer(model, data, rules=c3g.Rules.parse(rules), cost=cost)
    batch = explainer._batch(data.iloc[[seed]], None, Limits(max_changes=max_changes, time_limit=60))
    query, row = batch.first_query, batch.before[0]
    ours, theirs = solved_by("trees", query, row), solved_by("milp", query, row)
    assert ours.proved and ours.status == theirs.status
    if ours.found:
        done = query.apply(row, [ours.actions, theirs.actions])
        assert query.accepts(done).all()
        assert done.cost[0] == pytest.approx(done.cost[1], abs=1e-5)


def test_the_work_charged_to_a_row_does_not_depend_on_earlier_rows():
    X, y = make_classification(3000, 10, n_informative=8, n_redundant=0, random_state=0)
    data = pd.DataFrame(X.round(2)).add_prefix("x")
    forest = RandomForestClassifier(60, random_state=0).fit(data, y)
    batch = c3g.Explainer(forest, data)._batch(data.head(1), c3g.Probability(1 - y[0], 0.8), Limits())
    budgets = [Budget(work=0.1) for _ in range(2)]
    first, again = (portfolio.solve(batch.first_query, batch.before[0], budget) for budget in budgets)
    assert first == again
    assert budgets[0].work == pytest.approx(budgets[1].work, abs=1e-9)


def test_the_milp_takes_over_under_a_sum_of_many_features():
    model, data = many_numbers(2, 20)
    rules = c3g.Rules.parse(f"constant_sum(({', '.join(data)})).")
    explainer = c3g.Explainer(model, data, rules=rules)
    batch = explainer._batch(data.head(3), c3g.Probability(1, at_least=0.7), Limits(work_limit=0.1))
    assert not all(solved_by("trees", batch.first_query, row).proved for row in batch.before)
    answers = explainer.counterfactuals(data.head(3), c3g.Probability(1, at_least=0.7), time_limit=60)
    assert set(answers.status) <= {"optimal", "already"}
    np.testing.assert_allclose(answers.states.sum(axis=1), data.head(3).sum(axis=1), atol=0.0051)


def test_a_proved_answer_does_not_depend_on_the_other_rows():
    model, data = many_numbers(12, 6)
    rows = data.head(12)
    forward = c3g.Explainer(model, data, cost="l0").counterfactuals(rows).states
    explainer = c3g.Explainer(model, data, cost="l0")
    backward = [explainer.counterfactual(row).state for _, row in rows[::-1].iterrows()]
    np.testing.assert_array_equal(forward, backward[::-1])


@pytest.mark.parametrize("cost", ["l1", "l0"])
def test_whenever_the_work_runs_out_the_bound_and_the_answer_hold_the_optimum_between_them(cost):
    model, data = many_numbers(150, 24)
    explainer, target = c3g.Explainer(model, data, cost=cost), c3g.Probability(1, at_least=0.97)
    row = data.iloc[model.predict_proba(data)[:, 1].argmin()]
    best = explainer.counterfactual(row, target, time_limit=np.inf)
    answers = [
        explainer.counterfactual(row, target, work_limit=work) for work in np.geomspace(1e-7, 0.03, 12)
    ]
    assert (best.status, answers[0].status) == ("optimal", "unknown")
    for answer in answers:
        assert answer.lower_bound <= best.cost <= (answer.cost or np.inf) + 1e-9
        assert cost != "l0" or float(answer.lower_bound).is_integer()
    assert any(answer.status == "feasible" and answer.lower_bound > 0 for answer in answers)


def test_an_unproved_answer_is_repeated_under_a_work_limit():
    model, data = many_numbers(150, 24)
    target = c3g.Probability(1, at_least=0.99)
    rows = data.iloc[model.predict_proba(data)[:, 1].argsort()[:4]]
    together = c3g.Explainer(model, data).counterfactuals(rows, target, work_limit=0.01)
    assert "feasible" in set(together.status)
    explainer = c3g.Explainer(model, data)
    for answer, (_, row) in reversed(list(zip(together, rows.iterrows(), strict=True))):
        alone = explainer.counterfactual(row, target, work_limit=0.01)
        assert (alone.status, alone.cost, alone.lower_bound) == (
            answer.status,
            answer.cost,
            answer.lower_bound,
        )


@pytest.mark.parametrize("cost", ["l1", "l2"])
def test_idle_rules_that_tie_all_the_features_together_change_no_answer(cost):
    model, data = many_numbers(60, 8)
    bodies = [", ".join(f"{name} > {cut}" for name in data) for cut in range(-2, 3)]
    never = " ".join(f":- {body}, x0 > 99." for body in bodies) + ":- x1 + x2 > 99.  x3 += 1 :- x4 > 99."
    rows, target = data.head(80), c3g.Probability(1, at_least=0.9)
    plain, tied = (
        c3g.Explainer(model, data, rules=rules, cost=cost).counterfactuals(rows, target)
        for rules in (None, c3g.Rules.parse(never))
    )
    assert set(tied.status) == {"optimal", "already"}
    pd.testing.assert_frame_equal(tied.states, plain.states)


def test_a_tied_vote_of_a_default_forest_needs_no_call_of_the_model():
    _, data = many_numbers(12, 6)
    forest, calls = RandomForestClassifier(10, random_state=0).fit(data, data.x0 + data.x1 > 0), []
    explainer = c3g.Explainer(forest, data)
    rows = data[forest.predict_proba(data)[:, 1] != 0.5].head(20)
    predictor = explainer._batch(rows, None, Limits()).model.imported.predictor
    predict = predictor.predict
    object.__setattr__(predictor, "predict", lambda frame: calls.append(frame) or predict(frame))
    answers = explainer.counterfactuals(rows)
    assert (forest.predict_proba(answers.states)[:, 1] == 0.5).any()
    assert set(answers.status) == {"optimal"} and len(calls) == 2  # the rows, and the answers


def test_ctrl_c_stops_a_search_and_the_explainer_serves_on():
    model, data = many_numbers(400, 40)
    explainer = c3g.Explainer(model, data)
    chances = model.predict_proba(data)[:, 1]
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
            explainer.counterfactual(
                data.iloc[chances.argmin()], c3g.Probability(1, 0.99999), time_limit=np.inf
            )
    finally:
        signal.signal(signal.SIGINT, handler)
    assert explainer.counterfactual(data.iloc[np.abs(chances - 0.5).argmin()], work_limit=0.5).found
