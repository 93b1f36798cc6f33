"""The models of imodels against their own `predict`, and against brute force."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from small_world import NUMBERS, TEXTS, applicants, assert_agrees, assert_cheapest

import c3g
from c3g.models.forms import DecisionList
from c3g.models.importers.dispatch import import_model

imodels = pytest.importorskip("imodels")
pytestmark = pytest.mark.filterwarnings("ignore")

RAW, MERIT = applicants(200)
X = RAW[NUMBERS].assign(nurse=(RAW.job == "nurse") * 1, owner=(RAW.home == "own") * 1)
BITS = X.assign(years=(X.years > 3) * 1, debt=(X.debt > 0.5) * 1)
YES, BIT, GRADE = np.where(MERIT > 0, "yes", "no"), (MERIT > 0) * 1, np.digitize(MERIT, [-0.6, 0.6])
FEW_RULES = {"n_estimators": 4, "max_rules": None, "random_state": 0}
BAYESIAN = {"max_iter": 400, "n_chains": 1, "listlengthprior": 4, "listwidthprior": 2, "random_state": 0}

LISTS = {
    "greedy list": (lambda: imodels.GreedyRuleListClassifier(), YES),
    "OneR": (lambda: imodels.OneRClassifier(), YES),
    "frugal tree": (lambda: imodels.FastFrugalTreeClassifier(), YES),
    "Bayesian list": (lambda: imodels.BayesianRuleListClassifier(**BAYESIAN), YES),
}
KINDS = LISTS | {
    "FIGS": (lambda: imodels.FIGSClassifier(max_rules=8), YES),
    "FIGS, classes": (lambda: imodels.FIGSClassifier(max_rules=8), GRADE),
    "FIGS, regression": (lambda: imodels.FIGSRegressor(max_rules=8), MERIT),
    "FIGS, searched": (lambda: imodels.FIGSClassifierCV([4], [2], [3], [0], cv=2), YES),
    "RuleFit": (lambda: imodels.RuleFitClassifier(alpha=1, lin_trim_quantile=0.2, **FEW_RULES), YES),
    "RuleFit, rules": (lambda: imodels.RuleFitClassifier(alpha=1, include_linear=False, **FEW_RULES), YES),
    "RuleFit, regression": (
        lambda: imodels.RuleFitRegressor(alpha=0.005, lin_trim_quantile=0.2, **FEW_RULES),
        MERIT,
    ),
    "RuleFit, raw": (lambda: imodels.RuleFitRegressor(alpha=0.01, lin_standardise=False, **FEW_RULES), MERIT),
    "Skope": (lambda: imodels.SkopeRulesClassifier(n_estimators=3, max_depth=2, random_state=0), YES),
    "Slipper": (lambda: imodels.SlipperClassifier(n_estimators=3, random_state=0), BIT),
    "boosted rules": (lambda: imodels.BoostedRulesClassifier(random_state=0), GRADE),
    "C4.5": (lambda: imodels.C45TreeClassifier(max_rules=12), YES),
    "C4.5, classes": (lambda: imodels.C45TreeClassifier(max_rules=12), GRADE),
    "shrinkage": (lambda: imodels.HSTreeClassifier(reg_param=20), YES),
    "shrinkage, forest": (lambda: imodels.HSTreeClassifier(RandomForestClassifier(3, random_state=0)), GRADE),
    "shrinkage, regression": (lambda: imodels.HSTreeRegressor(), MERIT),
    "greedy tree": (lambda: imodels.GreedyTreeClassifier(max_depth=3), YES),
    "TAO": (lambda: imodels.TaoTreeClassifier(n_iters=1), YES),
}


@cache
def fitted(kind):
    make, y = KINDS[kind]
    data, model = BITS if kind == "Bayesian list" else X, make()
    model.fit(data, y)
    return model, data


@pytest.mark.parametrize("kind", KINDS)
def test_it_agrees_with_predict_and_brute_force(kind):
    model, data = fitted(kind)
    for dtypes in {}, {"debt": "float32"}, "float32":
        imported = assert_agrees(model, data.astype(dtypes))
    assert isinstance(imported.form, DecisionList) == (kind in LISTS)
    assert_cheapest(model, data, target=c3g.Between(0.5) if imported.regressor else None, rows=6)


def test_rule_fit_clips_its_linear_terms():
    model, data = fitted("RuleFit, regression")
    assert set(import_model(model, data).form.limits) >= set(NUMBERS)
    assert_agrees(model, data, more=data[:20].assign(years=[-50, 90] * 10, debt=[7.0] * 10 + [-7.0] * 10))
    explainer, highest = c3g.Explainer(model, data), model.predict(data).max()
    assert explainer.counterfactual(data.iloc[0], c3g.Between(highest + 1)).status == "infeasible"


@pytest.mark.parametrize("kind", ["greedy list", "Bayesian list", "FIGS", "RuleFit", "Skope"])
def test_at_the_end_of_a_pipeline(kind):
    data = RAW.assign(
        debt=RAW.debt.mask(RAW.index % 11 == 0), town=RAW.town.map({"Bonn": 5, "Köln": 6, "Ulm": 9})
    )
    scaler = KBinsDiscretizer(3, encode="onehot-dense") if kind == "Bayesian list" else StandardScaler()
    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), TEXTS),
        (make_pipeline(SimpleImputer(), scaler), NUMBERS),
    )
    model = make_pipeline(columns, KINDS[kind][0]()).fit(data, YES)
    imported = assert_agrees(model, data, missing=NUMBERS, more=data[:20].assign(job="pilot"))
    assert isinstance(imported.form, DecisionList) == (kind in LISTS)
    assert_cheapest(model, data, rows=6, codes=["town"])


@pytest.mark.parametrize("kind", ["greedy list", "FIGS", "Skope", "shrinkage"])
def test_fitted_on_an_array(kind):
    model = KINDS[kind][0]().fit(X.to_numpy(), YES)
    assert_cheapest(model, X, lambda rows: model.predict(rows.to_numpy()), rows=3)


@pytest.mark.parametrize("kind", ["greedy list", "Bayesian list"])
def test_a_rule_list_on_booleans(kind):
    data = BITS.astype(bool)
    assert_cheapest(KINDS[kind][0]().fit(data, YES), data)


def test_a_rule_list_gives_its_rules_as_reasons():
    data = pd.DataFrame({"debt": [1, 2, 3, 4] * 5})
    explainer = c3g.Explainer(
        imodels.GreedyRuleListClassifier().fit(data, ["yes", "yes", "no", "no"] * 5), data
    )
    assert "debt is 4, which is not under 2.5" in str(explainer.why({"debt": 4}))
    assert len(list(explainer.pairs())) == 2


def test_figs_with_categories_of_its_own():
    model = imodels.FIGSClassifier(max_rules=10).fit(RAW, YES, categorical_features=TEXTS)
    assert_agrees(model, RAW)
    assert_cheapest(model, RAW)


def test_shrinkage_of_a_fitted_tree():
    from imodels.tree.c45_tree.c45_tree import HSC45TreeClassifier

    shrunk = HSC45TreeClassifier(imodels.C45TreeClassifier(max_rules=8), reg_param=30)
    shrunk.fit(X.to_numpy(), BIT)
    for model in shrunk, imodels.HSTreeClassifier(DecisionTreeClassifier(max_depth=3).fit(X, YES), 30):
        assert_agrees(model, X)


def test_a_model_without_rules():
    for model in imodels.SkopeRulesClassifier(precision_min=1, recall_min=1), imodels.OneRClassifier(0):
        answer = c3g.Explainer(model.fit(X, YES), X).counterfactual(X.iloc[0])
        assert answer.status == "infeasible"


def test_what_stays_a_black_box():
    class Lenient(imodels.GreedyRuleListClassifier):
        def predict_proba(self, X):
            return super().predict_proba(X) * [1, 3]

    patched = imodels.FIGSClassifier(max_rules=3).fit(X, YES)
    patched._predict_tree = lambda root, rows: np.ones((len(rows), 2))
    for model, words in [
        (Lenient().fit(X, YES), "its own `predict_proba`"),
        (patched, "its own `_predict_tree`"),
        (imodels.BoostedRulesClassifier().fit(X, YES), "unless the labels are 0, 1"),
        (imodels.SLIMRegressor().fit(X, MERIT), "not among the models of imodels"),
    ]:
        assert words in import_model(model, X).opaque_because


def test_mistakes():
    with pytest.raises(c3g.C3GError, match="not fitted"):
        c3g.Explainer(imodels.FIGSClassifier(), X)
    with pytest.raises(c3g.C3GError, match="refuses a missing value in column 'debt'"):
        c3g.Explainer(*fitted("greedy list")).counterfactual(dict(X.iloc[0], debt=np.nan))
