"""The rules that are drafted from a model and its data."""

import numpy as np
import pandas as pd
import pytest
from borrowers import borrowers, lender
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

import c3g
from c3g.learn.numbers import round_steps, special_codes

X, _, Y = borrowers()


def drafted(model, data, target=1, **options):
    return str(c3g.Explainer(model, data, **options).common_sense(target))


@pytest.mark.parametrize("kind", ["booster", "forest", "linear", "network"])
def test_the_true_directions_are_found(kind):
    text = str(lender(kind)[1].common_sense(1))
    for line in ("increasing(income).", "decreasing(debt).", "indirect(lucky).", "special(months, -9)."):
        assert line in text
    assert 'tier(housing, "rents", 1).' in text and "(age" not in text
    assert "decreasing(income)." in str(lender(kind)[1].common_sense(0))


def test_a_feature_with_a_peak_moves_toward_it_from_both_sides():
    data = X[["age"]]
    model = HistGradientBoostingClassifier(max_iter=20).fit(data, data.age.between(35, 55))
    states = c3g.Explainer(model, data).plans(pd.DataFrame({"age": [22, 68]})).states
    assert states.age.between(40, 50).all()
    assert "helps most at about" in drafted(model, data, True)


def test_what_the_user_declares_replaces_the_draft():
    rules = c3g.Rules.parse("decreasing(income). step(debt, 7). range(months, -9, 60).")
    text = drafted(lender("linear")[0], X, rules=rules)
    assert "creasing(income)" not in text and "step(debt" not in text and "special(" not in text


def test_a_cause_gets_the_direction_of_its_effect_and_the_effect_may_go_either_way():
    rules = c3g.Rules.parse("income += 60 * change(lucky).  debt += 2 * change(lucky).")
    model, _, rows = lender("linear")
    explainer = c3g.Explainer(model, X, rules=rules)
    assert "increasing(lucky)." in str(explainer.common_sense(1))
    row = rows.iloc[0].to_dict() | {"lucky": 0}
    plan = explainer.plan(row, actionable="lucky")
    assert plan.state.income > row["income"] and plan.state.debt > row["debt"]
    assert explainer.what_if(row, {"lucky": plan.state.lucky}).state.equals(plan.state)


def test_blockers_name_a_drafted_rule():
    model, _, _ = lender("linear")
    explainer = c3g.Explainer(model, X, immutable=X.columns.drop("lucky"))
    row = X.iloc[np.where(model.predict(X) == 0, model.decision_function(X), -9).argmax()]
    assert explainer.counterfactual(row).found
    plan = explainer.plan(row)
    assert plan.status == "infeasible"
    assert "lucky is left alone, since it has no clear trend (common sense:" in str(plan)


def test_plans_keep_what_holds_in_every_row():
    random = np.random.default_rng(0)
    taken, level = random.integers(0, 12, 1500), random.integers(0, 4, 1500)
    data = pd.DataFrame({"taken": taken, "passed": random.binomial(taken, 0.6), "level": level})
    data["title"] = np.array(["none", "school", "college", "doctor"])[level]

    def model(frame):
        return (frame.passed + frame.level >= 8).astype(int)

    rows = data[data.taken < 3].head(3)
    states = c3g.Explainer(model, data).plans(rows, 1).states
    assert (model(states) == 1).all()
    assert (states.passed == states.taken).all()
    assert len(states.merge(data[["level", "title"]].drop_duplicates())) == len(rows)


def test_a_pair_of_categories_that_never_occurs_is_ruled_out():
    data = X.assign(garden=np.where(X.housing == "rents", "no", np.where(X.lucky > 500, "yes", "no")))
    text = drafted(lambda frame: (frame.garden == "yes").astype(int), data)
    assert ':- housing = "rents", garden = "yes", changed(housing; garden).' in text


@pytest.mark.parametrize("dtype", [int, bool])
def test_columns_that_spell_one_category_keep_spelling_one(dtype):
    data = pd.get_dummies(X[["income", "housing"]].assign(income=X.income / 1e4), dtype=dtype)
    model = LogisticRegression().fit(data, Y)
    rows = data[model.predict(data) == 0].nlargest(8, "income")
    plans = c3g.Explainer(model, data, immutable="income").plans(rows, stability=0)
    assert plans.cost.notna().all()
    assert (plans.states.filter(like="housing").sum(axis=1) == 1).all()
    assert not plans.states.housing_rents.any()


def test_numbered_categories_are_not_raised_or_lowered():
    codes = np.array([1, 2, 17, 39, 43, 171, 500, 9003, 9070, 9500, 9991])
    data = X.assign(course=codes[X.lucky % len(codes)])
    assert "indirect(course)." in drafted(lambda frame: (frame.course > 200).astype(int), data)


def test_it_needs_a_target():
    with pytest.raises(c3g.C3GError, match="needs a `target`"):
        lender("linear")[1].common_sense(None)


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([-9, -8, -7, *range(50)], (-9, -8, -7)),
        ([-1, *range(300)], (-1,)),
        ([-9, 0, 1], (-9,)),
        ([*range(14), 96, 98], (96, 98)),
        ([*range(40), 999], (999,)),
        ([*range(-2, 9)], ()),
        ([*range(-30, 30)], ()),
        ([-5, 0, 5], ()),
        ([*range(100)], ()),
    ],
)
def test_special_codes_stand_apart(values, codes):
    assert special_codes(np.repeat(np.array(values, float), 10)) == codes


@pytest.mark.parametrize(
    ("values", "finest", "step"),
    [
        (np.arange(0, 80_000, 7), 1, 5000),
        (np.arange(100) / 100, 0.01, 0.05),
        (np.arange(0, 9000, 30), 30, None),
    ],
)
def test_round_steps_are_in_scale_and_multiples_of_the_finest(values, finest, step):
    assert next(iter(round_steps(values.astype(float), finest)), None) == step


def test_a_cause_that_hardly_anybody_has_yet_stays_open():
    model, _, rows = lender("linear")
    rules = c3g.Rules.parse("indirect(income).  range(lucky, 0, 2000).  income >= 90000 :- lucky >= 2000.")
    plan = c3g.Explainer(model, X, rules=rules).plan(rows.iloc[0], actionable="lucky")
    assert (plan.state.lucky, plan.state.income) == (2000, 90000)


@pytest.mark.parametrize(("noise", "line"), [(0.1, "indirect(debt)."), (1.0, "decreasing(debt).")])
def test_a_trend_against_the_data_counts_unless_other_columns_determine_the_feature(noise, line):
    income, own = np.random.default_rng(0).normal(size=(2, 1500))
    data = pd.DataFrame({"income": income, "debt": income + noise * own})
    model = LogisticRegression().fit(data, income > 0)
    model.coef_ = np.array([[3.0, -1.0]])
    assert line in drafted(model, data, True)


def test_no_plan_ends_in_the_gap_above_an_amount_that_most_people_lack():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"bonus": np.where(rng.random(2000) < 0.7, 0, rng.integers(3000, 9000, 2000))})
    X["income"] = rng.integers(1000, 5000, len(X))
    model = LogisticRegression().fit(X, X.income + X.bonus / 2 + rng.normal(0, 100, len(X)) > 3000)
    rows = X[~model.predict(X)].head(10)
    bonus = c3g.Explainer(model, X, immutable="income").plans(rows, stability=0).states.bonus
    assert (bonus >= 3000).all()


def test_a_number_gives_way_against_its_leaning_only_up_to_a_common_value():
    rng = np.random.default_rng(0)
    taken = rng.choice([0, 5, 6, 7, 8], 3000, p=[0.1, 0.3, 0.3, 0.2, 0.1])
    X = pd.DataFrame({"taken": taken, "passed": rng.binomial(taken, rng.random(len(taken)))})
    model = LogisticRegression().fit(X, X.passed - X.taken / 12 + rng.normal(0, 0.3, len(X)) > 2)
    rows = pd.DataFrame({"taken": [0, 5], "passed": [0, 1]})
    states = c3g.Explainer(model, X).plans(rows, stability=1).states
    assert (states.passed <= states.taken).all() and (states.passed >= 3).all()
    assert (states.taken <= 5).all()


@pytest.mark.parametrize(
    ("values", "are_codes"),
    [
        ([33, 171, 8014, 9003, 9070, 9085, 9119, 9130, 9147, 9238, 9254, 9500], True),
        ([3, 6, 9, 12, 18, 24, 36, 48, 60, 72, 84, 120], False),
        ([49, 99, 149, 199, 249, 299, 399, 499, 699, 999, 1499, 1999], False),
    ],
)
def test_scattered_numbers_are_codes_unless_their_distances_are_round(values, are_codes):
    data = pd.DataFrame({"number": np.tile(values, 50)})
    model = HistGradientBoostingClassifier(max_iter=10).fit(data, data.number > values[5])
    assert ("seem to be codes" in str(c3g.Explainer(model, data).common_sense(True))) == are_codes


def test_nobody_is_told_to_make_a_value_unknown():
    job = pd.Series(np.tile(["Unknown", "clerk", "nurse"], 100), dtype="category")
    data = pd.DataFrame({"job": job, "home": np.tile([0, 1], 150)})
    model = HistGradientBoostingClassifier(max_iter=20, min_samples_leaf=5)
    model.fit(data, (job == "Unknown") | ((job == "nurse") & (data.home == 1)))
    explainer, row = c3g.Explainer(model, data), {"job": "clerk", "home": 0}
    assert explainer.counterfactual(row).state["job"] == "Unknown"
    assert explainer.plan(row).state["job"] == "nurse"


def test_a_declared_special_code_leaves_the_round_steps_and_usual_values():
    model = lender("linear")[0]
    plain, coded = (
        [line for line in drafted(model, X, rules=rules).splitlines() if "income" in line]
        for rules in (None, c3g.Rules.parse("special(income, -9)."))
    )
    assert coded == plain and any(line.startswith("step(income") for line in coded)


def test_a_cause_keeps_its_usual_range_but_reaches_the_thresholds_of_the_rules():
    skewed = X.assign(income=X.income.mask(X.lucky < 10, 200_000 + 997 * X.lucky + X.age))

    def furthest(text):
        rules = c3g.Explainer(lender("linear")[0], skewed, rules=c3g.Rules.parse(text)).common_sense(1)
        assert "increasing(income)." in str(rules)
        (usual,) = (each for each in rules.declarations if (each.kind, each.feature) == ("range", "income"))
        return usual.arguments[1]

    assert furthest("lucky = debt / income.") < 100_000
    assert furthest("debt = 0 :- income > 150000.") > 150_000


@pytest.mark.parametrize("amount", ["150 * wait", "min(150 * wait, 900)"])
def test_no_step_is_drafted_that_would_round_a_varying_shift(amount):
    rules = c3g.Rules.parse(f"lever(wait, 0, 12). income += {amount}.")
    assert "step(income" not in drafted(lender("linear")[0], X, rules=rules)
