"""Plans are valid and sensible, last through a refit, and claim only what was measured."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from borrowers import LEARNERS, NO_RECORD, borrowers, encoded, lender
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression

import c3g

X, MERIT, Y = borrowers()
BY_HAND = c3g.RuleModel.parse('label("yes") :- income >= 60000, debt <= 12000. otherwise("no").')


@pytest.mark.parametrize("kind", LEARNERS)
def test_plans_are_valid_sensible_and_outlast_counterfactuals(kind):
    model, explainer, rows = lender(kind)
    rows = rows.head(4 if kind == "network" else 12)
    plans = explainer.plans(rows)
    states = plans.states
    assert (model.predict(states) == 1).all()
    assert explainer.evaluate(rows, plans).admissible.all()
    assert (states != rows).sum(axis=1).between(1, 4).all()
    assert (states.income >= rows.income).all() and (states.debt <= rows.debt).all()
    assert states[["age", "lucky"]].equals(rows[["age", "lucky"]])
    assert (states.months == NO_RECORD).equals(rows.months == NO_RECORD)
    assert (states.income[states.income != rows.income] % 1000 == 0).all()

    refits, cheapest = c3g.retrain(model, X, Y, n=4), explainer.counterfactuals(rows).states
    survival = np.mean([refit.predict(states) for refit in refits])
    assert survival >= 0.85
    assert survival >= np.mean([refit.predict(cheapest) for refit in refits])


def test_a_higher_goal_costs_more_and_is_reached():
    _, explainer, rows = lender("linear")
    none, some, most = (explainer.plans(rows.head(5), stability=goal) for goal in (0, 0.7, 0.95))
    assert (none.cost <= some.cost).all() and (some.cost < most.cost).all()
    assert some.stability.between(0.7, 0.9).all()  # no more margin than is needed
    assert (most.stability >= 0.95).all()


def test_without_a_margin_it_is_the_counterfactual_under_the_drafted_text():
    model, explainer, rows = lender("linear")
    drafted = c3g.Rules.parse(str(explainer.common_sense(1)))
    under = c3g.Explainer(model, X, immutable="age", rules=drafted)
    expected = under.counterfactuals(rows, max_changes=4).cost
    assert explainer.plans(rows, stability=0).cost.tolist() == pytest.approx(expected.tolist())
    assert under.plans(rows, common_sense=False).states.equals(explainer.plans(rows).states)


@pytest.mark.parametrize("kind", ["booster", "rules"])
def test_survival_is_the_share_of_the_given_refits_that_accept(kind):
    model, explainer, rows = lender(kind)
    refits = c3g.retrain(model, X, Y, n=5)
    plans = explainer.plans(rows, retrained=refits)
    assert plans.survival.tolist() == np.mean([refit.predict(plans.states) for refit in refits], 0).tolist()
    assert plans.survival.mean() > 0.9
    assert "5 of 5 retrained models accept" in str(plans[int(plans.survival.argmax())])


def test_a_goal_out_of_reach_is_admitted():
    model, _, _ = lender("linear")
    scores = model.decision_function(X)
    row = X[(scores < 0) & (scores > -0.2) & (X.housing == "shares")].iloc[0]
    plan = c3g.Explainer(model, X).plan(row, actionable="housing")
    assert plan.state.housing == "owns" and plan.stability < 0.95
    assert "Less safe than the 95% asked for" in str(plan)
    assert plan.survival is None


@pytest.mark.parametrize("kind", ["booster", "forest"])
def test_going_a_little_further_than_a_goal_works_too(kind):
    model, explainer, rows = lender(kind)
    states = explainer.plans(rows).states
    numbers = ["income", "debt", "months"]
    further = (states[numbers] + 0.1 * (states[numbers] - rows[numbers])).round()
    assert (
        model.predict(states.assign(**further.clip(X[numbers].min(), X[numbers].max(), axis=1))) == 1
    ).all()


def test_a_hand_written_model_gets_no_margin():
    row = X.iloc[0].to_dict() | {"income": 41_234, "debt": 20_000}
    plan = c3g.Explainer(BY_HAND, X).plan(row)
    assert plan.stability is None and plan.status == "optimal"
    assert "Raise income from 41,234 to at least 60,000." in str(plan)
    assert "Lower debt from 20,000 to at most 12,000." in str(plan)


def test_a_goal_names_the_value_beyond_which_it_fails():
    model = c3g.RuleModel.parse('label("yes") :- 40 <= age <= 50. otherwise("no").')
    plan = c3g.Explainer(model, X).plan({"age": 30})
    assert "to at least 40 (but not above 50)" in str(plan)


@pytest.mark.parametrize("size", [None, 10])
def test_without_enough_data_nothing_is_claimed(size):
    model = LogisticRegression().fit(X[["income", "debt"]] / 1000, Y)
    data = size and X[["income", "debt"]].head(size) / 1000
    explainer = c3g.Explainer(model, data, ranges={"income": (0, 100), "debt": (0, 30)})
    row = {"income": 30.0, "debt": 20.0}
    plan = explainer.plan(row)
    assert plan.found and plan.stability is None
    assert "Not checked for safety" in str(plan) and "so little data" in str(plan)
    refits = c3g.retrain(model, X[["income", "debt"]] / 1000, Y, n=5)
    assert explainer.plan(row, retrained=refits).survival == 1


def test_a_function_without_scores_is_kept_clear_of_its_threshold():
    explainer = c3g.Explainer(lambda frame: (frame.income > 50_000).astype(int), X)
    plan = explainer.plan(X[X.income < 40_000].iloc[0])
    assert plan.changes.feature.tolist() == ["income"]
    assert 55_000 < plan.state.income <= 70_000 and plan.stability >= 0.95


@pytest.mark.parametrize(
    "regressor", [LinearRegression(), GradientBoostingRegressor(n_estimators=30)], ids=type
)
@pytest.mark.parametrize("target", [c3g.Between(1), c3g.Between(hi=-3), c3g.Between(0.5, 4)], ids=str)
def test_a_regressor_ends_well_inside_its_target(regressor, target):
    model = encoded(regressor).fit(X, MERIT)
    plans = c3g.Explainer(model, X).plans(X[MERIT.between(-1, -0.5)].head(2), target)
    predicted = model.predict(plans.states)
    assert target.accepts(predicted - 0.2).all() and target.accepts(predicted + 0.2).all()


@pytest.mark.parametrize("kind", ["booster", "forest", "linear", "network"])
def test_a_probability_is_cleared_with_room_to_spare(kind):
    model, explainer, rows = lender(kind)
    plans = explainer.plans(rows.head(2), c3g.Probability(1, at_least=0.7))
    assert (model.predict_proba(plans.states)[:, 1] > 0.75).all()


@pytest.mark.parametrize("kind", ["booster", "linear"])
def test_each_of_several_classes_gets_its_own_directions(kind):
    grades = pd.cut(MERIT, [-99, -1.5, 1.5, 99], labels=["low", "mid", "high"]).astype(str)
    model = LEARNERS[kind]().fit(X, grades)
    rows = X[model.predict(X) == "mid"].head(4)
    wanted = pd.Series(["low", "high"] * 2, rows.index)
    plans = c3g.Explainer(model, X).plans(rows, wanted)
    assert model.predict(plans.states).tolist() == wanted.tolist()
    assert ((plans.states.income - rows.income) * wanted.map({"low": -1, "high": 1}) >= 0).all()
    assert plans.stability.mean() > 0.9


def test_a_row_with_the_target_needs_no_plan():
    model, explainer, _ = lender("linear")
    plan = explainer.plan(X[model.predict(X) == 1].iloc[0], 1)
    assert (plan.status, plan.cost, plan.stability) == ("already", 0, None)
    assert len(explainer.plans(X.head(0), 1)) == 0


def test_another_model_must_agree():
    _, explainer, rows = lender("booster")
    states = explainer.plans(rows.head(3), also=[(BY_HAND, "yes")]).states
    assert (BY_HAND.predict(states) == "yes").all()


def test_a_plan_is_the_same_alone_in_a_batch_and_in_other_processes():
    _, explainer, rows = lender("linear")
    together = explainer.plans(rows.head(3), work_limit=5)
    assert str(together[2]) == str(explainer.plan(rows.iloc[2], work_limit=5))
    assert str(together[2]) == str(pickle.loads(pickle.dumps(explainer)).plan(rows.iloc[2], work_limit=5))
    assert explainer.plans(rows.head(3), work_limit=5, n_jobs=2).states.equals(together.states)


def test_plans_are_stored_and_reported():
    _, explainer, rows = lender("booster")
    plans = explainer.plans(rows.head(3))
    record = json.loads(json.dumps(plans[0].to_dict()))
    assert record.keys() - explainer.counterfactual(rows.iloc[0]).to_dict().keys() == {
        "stability",
        "survival",
    }
    assert record["stability"] == plans.stability.iloc[0]
    assert str(pickle.loads(pickle.dumps(plans[0]))) == record["text"]
    assert "Plans for 3 rows" in repr(plans) and "Stability: mean" in repr(plans)
    assert plans.changes.cost.groupby(level=0).sum().tolist() == pytest.approx(plans.cost.tolist())
    page = plans.to_html()
    assert "increasing(income)" in page and "Safety: the model accepts" in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"stability": 95}, "share from 0 to 1"),
        ({"retrained": []}, "list of fitted models"),
        ({"retrained": [3]}, r"retrained\[0\]"),
    ],
)
def test_bad_options_are_named(options, message):
    _, explainer, rows = lender("linear")
    with pytest.raises(c3g.C3GError, match=message):
        explainer.plan(rows.iloc[0], **options)


def test_one_call_can_reprice_a_plan_or_cap_its_cost():
    _, explainer, rows = lender("linear")
    rows = rows[rows.debt > 10_000].head(2)
    usual, repriced = explainer.plans(rows), explainer.plans(rows, weights={"debt": 0.1})
    assert (repriced.cost < usual.cost).all() and (repriced.states.debt < rows.debt).all()
    assert repriced.changes.cost.sum() == pytest.approx(repriced.cost.sum())
    capped = explainer.plan(rows.iloc[0], max_cost=0.8 * usual.cost.iloc[0])
    assert capped.cost <= 0.8 * usual.cost.iloc[0] and capped.stability < usual.stability.iloc[0]


def test_a_longer_way_to_acceptance_ends_further_inside():
    model, explainer, rows = lender("linear")
    scores = pd.Series(model.decision_function(rows), rows.index).sort_values()
    plans = explainer.plans(rows.loc[scores.index[[0, 1, -2, -1]]])
    margins = model.decision_function(plans.states)
    assert margins[:2].min() > margins[2:].max()
    assert margins[0] > -0.3 * scores.iloc[0]


def test_refits_with_another_kind_of_outcome_are_refused():
    numbers = X[["income", "debt"]].fillna(0)
    points, labels = LinearRegression().fit(numbers, MERIT), LogisticRegression().fit(numbers, Y)
    words = LogisticRegression().fit(numbers, np.where(Y, "yes", "no"))
    for model, target, refit in [
        (points, c3g.Between(hi=5), labels),
        (labels, 1, points),
        (labels, 1, words),
    ]:
        with pytest.raises(c3g.C3GError, match="kind of outcome"):
            c3g.Explainer(model, numbers).plan(numbers.iloc[0], target, retrained=[refit])


def test_a_number_that_a_fixed_shift_moves_still_takes_round_steps():
    model, _, rows = lender("linear")
    course = c3g.Rules.parse("lever(course). weight(course, 50). income += 2000 :- course = true.")
    incomes = (
        c3g.Explainer(model, X, rules=course, immutable=["age", "debt"]).plans(rows.head(4)).states.income
    )
    raised = incomes[incomes != rows.income.head(4)]
    assert len(raised) and (raised % 1000 == 0).all()
