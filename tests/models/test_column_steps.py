"""Steps that work column by column: encoders, discretisers, imputers and monotone transforms."""

from functools import partial

import model_zoo as zoo
import numpy as np
import pandas as pd
import pytest
from exact_reading import assert_agrees, assert_cheapest, quietly, read_exactly
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    OneHotEncoder,
    PowerTransformer,
    QuantileTransformer,
    TargetEncoder,
)

import c3g
from c3g.models.conversion.thresholds import crossings
from c3g.models.importers.dispatch import import_model
from c3g.models.pipelines.monotone import Monotone
from c3g.models.pipelines.transforms import DerivedColumn

ODD = [("job", "astronaut"), ("job", np.nan), ("debt", np.nan)]
JOBS = ["clerk", "cook", "nurse", "pilot"]


def fit(*steps, kind="text"):
    data, merit = zoo.loans(kind, rows=200)
    return quietly(make_pipeline(*steps).fit, data, (merit > 1) * 1), data


def engine(name):
    return pytest.importorskip(f"feature_engine.{name}")


@pytest.mark.parametrize(
    "name", ["WOEEncoder", "CatBoostEncoder", "CountEncoder", "BinaryEncoder", "OrdinalEncoder"]
)
def test_category_encoders(name):
    encoder = getattr(pytest.importorskip("category_encoders"), name)()
    assert_agrees(*fit(encoder, zoo.lgbm(), kind="text+missing"), ODD)


def test_weight_of_evidence_before_a_linear_model():
    model, data = fit(pytest.importorskip("category_encoders").WOEEncoder(), zoo.logistic())
    assert_cheapest(model, data, rows=1)
    assert sorted(import_model(model).categories["job"]) == JOBS


def test_an_encoder_whose_answer_for_none_depends_on_the_other_rows_is_a_black_box():
    model, data = fit(
        pytest.importorskip("category_encoders").CatBoostEncoder(), zoo.lgbm(), kind="text+missing"
    )
    data = data.assign(job=data.job.astype(object).where(data.job.notna(), None))
    rows = data.assign(job=None)
    alone, among_others = model.predict_proba(rows), model.predict_proba(pd.concat([rows, data]))[: len(rows)]
    assert (import_model(model, data).form is None) == (alone != among_others).any()


def test_target_encoder_of_three_classes():
    data, merit = zoo.loans("text+missing")
    model = zoo.encoded(zoo.histogram(), TargetEncoder()).fit(data, zoo.outcome(merit, "three"))
    assert_agrees(model, data, ODD)


def test_a_scorecard_made_with_feature_engine():
    imputation, encoding = engine("imputation"), engine("encoding")
    model, data = fit(
        imputation.AddMissingIndicator(variables=["debt"]),
        imputation.MeanMedianImputer(),
        imputation.CategoricalImputer(),
        engine("discretisation").EqualFrequencyDiscretiser(["income", "debt"], q=3, return_object=True),
        encoding.RareLabelEncoder(tol=0.1, n_categories=3, variables=["job"]),
        encoding.WoEEncoder(fill_value=0.01),
        engine("selection").DropFeatures(["home"]),
        zoo.logistic(),
        kind="text+missing",
    )
    assert_agrees(model, data, ODD)
    assert_cheapest(model, data, rows=1)


def test_categories_that_an_encoder_forgets_come_from_the_data():
    model, data = fit(engine("encoding").OneHotEncoder(drop_last=True), zoo.forest())
    assert sorted(read_exactly(model, data).categories["job"]) == JOBS
    assert "pass `data`" in import_model(model).opaque_because


def test_feature_engine_s_transforms_of_numbers():
    model, data = fit(
        engine("outliers").Winsorizer("quantiles", "both", 0.2, variables=["years"]),
        engine("transformation").LogCpTransformer(["income"], C=1),
        engine("discretisation").DecisionTreeDiscretiser(["debt"], regression=False, cv=2),
        zoo.histogram(),
        kind="numbers",
    )
    assert_agrees(model, data)


MONOTONE = {
    "log1p": (FunctionTransformer(np.log1p), zoo.xgb),  # which is not defined for the least of the years
    "lambda": (FunctionTransformer(lambda x: -np.sqrt(x.clip(-1, None) + 1) / 3), zoo.forest),
    "uniform": (QuantileTransformer(n_quantiles=50), zoo.lgbm),
    "normal": (QuantileTransformer(n_quantiles=50, output_distribution="normal"), zoo.histogram),
    "yeo_johnson": (PowerTransformer(), zoo.xgb),
    "box_cox": (make_pipeline(FunctionTransformer(lambda x: x + 3), PowerTransformer("box-cox")), zoo.forest),
}


@pytest.mark.filterwarnings("ignore:.*encountered in log1p")
@pytest.mark.parametrize("name", MONOTONE)
def test_monotone_transforms_before_trees(name):
    step, estimator = MONOTONE[name]
    data, merit = zoo.loans("numbers+missing", rows=200)
    data = data[data.years != -1] if name == "log1p" else data
    model = make_pipeline(step, estimator()).fit(data, merit[data.index] > 1)
    assert_agrees(model, data, [("income", np.nan)])
    if name != "log1p":
        assert_cheapest(model, data, rows=1)


def test_small_integers_take_their_logarithm_in_a_short_float():
    data, merit = zoo.loans()
    data = (data * [1, 10, 1] + [0, 0, 2]).round().astype(np.int8)
    assert_cheapest(
        make_pipeline(FunctionTransformer(np.log1p), zoo.xgb()).fit(data, merit > 1), data, rows=1
    )


def test_a_function_that_wavers_is_right_about_the_decimal_at_its_threshold():
    def wavering(values):
        return np.where((values > 0.7 - 1e-13) & (values < 0.7), 1.0, values)

    everywhere = -np.inf, np.inf
    column = DerivedColumn("x", (Monotone("wavering", wavering, everywhere, everywhere),))
    assert crossings(column, np.empty(0), np.array([0.7]))[2] == 0.7


@pytest.mark.parametrize(
    "function",
    [
        np.square,
        lambda x: x**2,
        lambda x: 1 / (x + 0.05),
        lambda x: x - x.mean(),
        lambda x: x * x,
        lambda x: x * np.array([1, -1, 2]),
        lambda x: np.asarray(x).cumsum(axis=-1),
        lambda x: np.where(x == 7.5, 0, x),
        partial(pd.DataFrame.eval, expr="ratio = debt / (income + 1)"),
    ],
)
def test_a_function_that_may_not_be_monotone_is_a_black_box(function):
    imported = import_model(*fit(FunctionTransformer(function), zoo.decision_tree(), kind="numbers"))
    assert "its step FunctionTransformer(" in imported.opaque_because


def test_a_monotone_transform_before_a_linear_model_is_a_black_box():
    imported = import_model(*fit(PowerTransformer(), zoo.logistic(), kind="numbers"))
    assert "PowerTransformer before trees, but not before a linear model" in imported.opaque_because


@pytest.mark.parametrize(
    ("library", "name"),
    [("category_encoders", "HashingEncoder"), ("feature_engine.encoding", "StringSimilarityEncoder")],
)
def test_an_encoder_that_tells_unseen_values_apart_is_a_black_box(library, name):
    step = getattr(pytest.importorskip(library), name)()
    step.max_process = 1
    assert name in import_model(*fit(step, zoo.decision_tree())).opaque_because


@pytest.mark.parametrize("encoder", ["OneHotEncoder", "MeanEncoder"])
def test_no_answer_ends_in_a_bin_that_the_model_refuses(encoder):
    data = pd.DataFrame({"x": [0, 1, 2, 10, 11, 12, 28, 29, 30] * 5})
    bins = engine("discretisation").EqualWidthDiscretiser(bins=6, return_object=True)
    encode = OneHotEncoder() if encoder == "OneHotEncoder" else engine("encoding").MeanEncoder()
    model = make_pipeline(bins, encode, zoo.logistic(C=100)).fit(data, data.x < 5)
    answer = c3g.Explainer(model, data).counterfactual({"x": 29}, True)
    assert (answer.status, answer.state["x"]) == ("optimal", 5)
