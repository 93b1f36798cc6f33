import os

import numpy as np
import pytest

from c3g import C3GError, Explainer, RuleModel, Rules, datasets
from c3g.language.evaluate import Truth
from c3g.language.ground import Kind

# Percent accuracy, precision and recall of the rules as printed in the papers, on all rows.
MEASURED = {
    ("adult", "foldse"): (84.38, 86.02, 94.83),
    ("adult", "ripper"): (73.04, 94.72, 68.30),
    ("titanic", "foldse"): (81.03, 81.46, 89.62),
    ("titanic", "ripper"): (78.68, 81.11, 85.25),
    ("car", "foldse"): (93.87, 100, 91.24),
    ("car", "ripper"): (98.78, 99.58, 98.68),
    ("voting", "foldse"): (96.55, 94.22, 97.02),
    ("voting", "ripper"): (95.63, 92.09, 97.02),
    ("mushroom", "foldse"): (99.41, 100, 98.77),
    ("mushroom", "ripper"): (100, 100, 100),
    ("dropout", "foldse"): (32.62, 31.10, 90.36),
    ("dropout", "ripper"): (84.88, 79.42, 71.43),
    ("german_credit", "foldse"): (73.40, 81.54, 80.14),
}


def load(name):
    if name != "adult" and not os.environ.get("C3G_DATA"):
        pytest.skip("C3G_DATA is not set")
    return datasets.load(name)


def ground(name, X):
    rules, numbers = Rules.read(datasets.rules(name)), X.select_dtypes("number")
    orders = {each.feature: each.arguments for each in rules.declarations if each.kind == "ordered"}
    assert {each.feature for each in rules.declarations} <= {*X, "fnlwgt"}
    kinds = {f: Kind(None if f in numbers else tuple(X[f].dropna().unique()), orders.get(f, ())) for f in X}
    return rules.ground(kinds), Truth(len(X), {feature: X[feature].to_numpy() for feature in X})


def test_the_catalogue_lists_every_published_model():
    reported = datasets.catalogue()["reported"]
    assert {(name, learner) for name, figures in reported.items() for learner in figures} == set(MEASURED)
    assert reported["adult"]["foldse"] == {"accuracy": 0.845, "precision": 0.865, "recall": 0.946}
    assert all(datasets.published(*key).form.decisions for key in MEASURED)


@pytest.mark.parametrize(("name", "learner"), MEASURED)
def test_published_rules_score_as_measured(name, learner):
    X, y = load(name)
    model = datasets.published(name, learner)
    described = model.form.decisions[0].label
    said, actual = np.asarray(model.predict(X)) == described, (y == described).to_numpy()
    scores = [100 * share.mean() for share in (said == actual, actual[said], said[actual])]
    assert scores == pytest.approx(MEASURED[name, learner], abs=0.006)


@pytest.mark.parametrize(
    ("name", "breakers"), [("adult", 3), ("german_credit", 0), ("telco", 0), ("adult_paper", 4667)]
)
def test_how_many_real_rows_break_the_constraints(name, breakers):
    rules, truth = ground(name, load(name.removesuffix("_paper"))[0])
    assert np.any([truth(constraint.body) for constraint in rules.constraints], axis=0).sum() == breakers


def test_adults_education_levels_are_those_of_the_data():
    X = load("adult")[0].drop(columns="fnlwgt")
    rules, truth = ground("adult", X)
    levels = [effect for effect in rules.effects if effect.feature == "education"]
    assert len(levels) == 16
    assert all((truth(effect.body) == (X["education"] == effect.bound)).all() for effect in levels)


@pytest.mark.parametrize("name", ["adult", "adult_paper"])
def test_adults_sampling_weight_is_never_acted_on_and_need_not_be_there(name):
    X, rules = load("adult")[0], datasets.rules(name)
    by_hours = "label(1) :- hours_per_week > 55.  otherwise(0)."
    by_weight = RuleModel.parse(f"label(1) :- fnlwgt > 77600.  {by_hours}")
    row = X.iloc[11].copy()
    row["fnlwgt"] = 77599
    for model, data in ((by_weight, X), (RuleModel.parse(by_hours), X.drop(columns="fnlwgt"))):
        answer = Explainer(model, data, rules=rules).counterfactual(row[data.columns])
        assert answer.changes["feature"].tolist() == ["hours_per_week"]


@pytest.mark.parametrize("rule", ["immutable(fnlwgtt).", ":- fnlwgt > 5.", "constant_sum((fnlwgt, age))."])
def test_an_optional_column_excuses_only_its_own_declarations(rule):
    rules = Rules.parse(f"#defined fnlwgt/0.  {rule}")
    with pytest.raises(C3GError, match="Unknown feature fnlwgt"):
        Explainer(RuleModel.parse("otherwise(0)."), load("adult")[0][["age"]], rules=rules)


def test_telcos_prices_explain_the_difference_between_two_customers_bills():
    X = load("telco")[0]
    rules, before = ground("telco", X)
    after = {feature: np.roll(column, 1) for feature, column in before.after.items()}
    truth = Truth(len(X), after, before.after)
    shifted = X["MonthlyCharges"] + sum(shift.amount.constant * truth(shift.body) for shift in rules.shifts)
    assert np.abs(shifted - after["MonthlyCharges"]).mean() < 1.5
