"""CatBoost against its own `predict`, and against brute force."""

import json
import pickle
from functools import cache

import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler
from small_world import NUMBERS, TEXTS, applicants, assert_agrees, assert_cheapest

import c3g
from c3g.models.conversion import diagrams
from c3g.models.files.reading import read_model
from c3g.models.importers.dispatch import import_model

catboost = pytest.importorskip("catboost")

X, MERIT = applicants()
YES, GRADE = np.where(MERIT > 0, "yes", "no"), np.digitize(MERIT, [-0.6, 0.6])
STRANGERS = X[:40].assign(job=["pilot", "nurse"] * 20, town=["Ulm", "Ulm", "Rom", "Rom"] * 10)
# CatBoost combines categories only in a model of 200 trees or more, unless it is told to.
USUAL = {"iterations": 25, "depth": 4, "learning_rate": 0.3, "max_ctr_complexity": 4, "cat_features": TEXTS}
QUIET = {"thread_count": 1, "verbose": 0, "allow_writing_files": False}
COUNTERS = ["Counter:Prior=9/1"]
STATISTICS = ["Buckets:TargetBorderCount=2", "BinarizedTargetMeanValue", "Borders:TargetBorderCount=3"]
KINDS = {
    "binary": (YES, {}),
    "booleans": (MERIT > 0, {"one_hot_max_size": 3}),
    "one-hot": (YES, {"one_hot_max_size": 10}),
    "counters": (YES, {"simple_ctr": COUNTERS, "combinations_ctr": COUNTERS}),
    "classes": (GRADE, {}),
    "one against all": (GRADE, {"loss_function": "MultiClassOneVsAll"}),
    "depthwise": (GRADE, {"grow_policy": "Depthwise"}),
    "lossguide": (YES, {"grow_policy": "Lossguide", "max_leaves": 8}),
    "cross-entropy": (1 / (1 + np.exp(-MERIT)), {"loss_function": "CrossEntropy"}),
    "regression": (MERIT, {"simple_ctr": STATISTICS, "combinations_ctr": STATISTICS}),
    "regression, Poisson": (np.exp(MERIT), {"objective": "Poisson", "learning_rate": 0.05}),
}


def classifier(**options):
    return catboost.CatBoostClassifier(**USUAL | QUIET | options)


@cache
def fitted(kind):
    y, options = KINDS[kind]
    if kind.startswith("regression"):
        return catboost.CatBoostRegressor(**USUAL | QUIET | options).fit(X, y)
    return classifier(**options).fit(X, y)


def saved(model, path):
    model.save_model(str(path), format=path.suffix[1:])
    return path


def test_the_models_here_have_every_kind_of_combination(tmp_path):
    dumps = [json.loads(saved(fitted(kind), tmp_path / "a.json").read_text()) for kind in KINDS]
    statistics = [each for dump in dumps for each in dump["features_info"].get("ctrs", [])]
    combined = {part["combination_element"] for each in statistics for part in each["elements"][1:]}
    assert combined == {"cat_feature_value", "float_feature", "cat_feature_exact_value"}
    assert len({each["ctr_type"] for each in statistics}) == 4


@pytest.mark.parametrize("kind", KINDS)
def test_it_agrees_with_predict_and_brute_force(kind):
    model = fitted(kind)
    assert_agrees(model, X, missing=NUMBERS, more=STRANGERS)
    assert_cheapest(model, X, target=c3g.Between(1.2) if kind.startswith("regression") else None)


@pytest.mark.parametrize("dtypes", [{"debt": "float32"}, dict.fromkeys(TEXTS, "category")])
def test_other_dtypes(dtypes):
    assert_agrees(fitted("binary"), X.astype(dtypes))
    assert_cheapest(fitted("binary"), X.astype(dtypes))


@pytest.mark.parametrize("nan_mode", ["Min", "Max"])
def test_missing_numbers(nan_mode):
    data = X.assign(debt=X.debt.mask(MERIT > 1.2))
    assert_agrees(classifier(nan_mode=nan_mode).fit(data, YES), data, missing=NUMBERS)


def test_integers_and_booleans_as_categories():
    data = X.assign(town=X.town.map({"Bonn": 53, "Köln": -50, "Ulm": 89}), home=X.home == "own")
    model = classifier().fit(data, YES)
    assert_agrees(model, data, more=data[:20].assign(town=7))
    assert_cheapest(model, data, codes=["town"])


def test_fitted_on_an_array_or_with_the_columns_in_another_order():
    model = classifier(cat_features=[1, 3, 4]).fit(X.to_numpy(), YES)
    assert_cheapest(model, X, lambda rows: model.predict(rows.to_numpy()))
    assert_cheapest(fitted("binary"), X.iloc[:, ::-1], lambda rows: fitted("binary").predict(rows[X.columns]))


@pytest.mark.parametrize(
    ("encoder", "categories"),
    [
        (OneHotEncoder(handle_unknown="ignore"), []),
        (SimpleImputer(strategy="constant", fill_value="unknown"), [0, 1, 2]),
        (OrdinalEncoder(dtype=int, handle_unknown="use_encoded_value", unknown_value=-1), [0, 1, 2]),
    ],
    ids=["one-hot", "imputed", "ordinal"],
)
def test_at_the_end_of_a_pipeline(encoder, categories):
    is_imputed = isinstance(encoder, SimpleImputer)
    data = X.assign(job=X.job.mask(X.index % 9 == 0)) if is_imputed else X
    columns = make_column_transformer((encoder, TEXTS), (StandardScaler(), NUMBERS))
    model = make_pipeline(
        columns.set_output(transform="pandas" if categories else "default"),
        classifier(cat_features=categories),
    )
    assert_agrees(model.fit(data, YES), data, missing=NUMBERS, more=STRANGERS)
    assert_cheapest(model, data)


def test_a_threshold_scale_and_bias_of_ones_own():
    model = fitted("binary").copy()
    model.set_scale_and_bias(0.7, 0.2)
    model.set_probability_threshold(0.7)
    assert_agrees(model, X)
    assert_cheapest(model, X)
    answer = c3g.Explainer(model, X).counterfactual(X.iloc[0], c3g.Probability("yes", 0.8))
    assert answer.status in ("optimal", "already")


def test_the_base_class_is_asked_for_labels():
    model = catboost.CatBoost(USUAL | QUIET | {"loss_function": "Logloss"}).fit(X, YES)
    assert_cheapest(model, X, lambda rows: model.predict(rows, "Class"))


@pytest.mark.parametrize(
    "change",
    [
        lambda model: model.shrink(5),
        lambda model: model.set_leaf_values(-model.get_leaf_values()),
        lambda model: model.set_probability_threshold(0.9),
        lambda model: model.fit(X[:99], YES[:99]),
    ],
)
def test_a_change_is_noticed(change):
    model = classifier(iterations=8).fit(X, YES)
    explainer = c3g.Explainer(model, X)
    assert pickle.loads(pickle.dumps(explainer)).counterfactual(X.iloc[0]).status == "optimal"
    change(model)
    with pytest.raises(c3g.C3GError, match="Make a new Explainer"):
        explainer.counterfactual(X.iloc[0])


def test_a_category_that_the_model_knows_and_the_data_lacks():
    model, is_nurse = fitted("binary"), X.job == "nurse"
    explainer = c3g.Explainer(model, X[~is_nurse])
    assert_cheapest(model, X[~is_nurse])
    answer = explainer.counterfactual(X[is_nurse].iloc[0])
    assert answer.status == "feasible"
    assert "values of column 'job' that `data` lacks" in str(answer)
    assert c3g.Explainer(model, X).counterfactual(STRANGERS.iloc[0]).status == "optimal"


def test_what_stays_a_black_box(monkeypatch):
    class Contrary(catboost.CatBoostClassifier):
        def predict(self, data):
            return np.where(super().predict(data) == "yes", "no", "yes")

    assert "its own `predict`" in import_model(Contrary(**USUAL | QUIET).fit(X, YES), X).opaque_because
    assert "categories of column 'job'" in import_model(fitted("binary")).opaque_because
    sparse = classifier(classes_count=5, loss_function="MultiClass").fit(X, GRADE)
    assert "classes_count" in import_model(sparse, X).opaque_because
    monkeypatch.setattr(diagrams, "MAX_NODES", 100)
    assert "max_ctr_complexity" in import_model(fitted("binary"), X).opaque_because
    assert c3g.Explainer(fitted("binary"), X).counterfactual(X.iloc[0]).status == "feasible"


def test_a_plan_outlasts_retraining():
    for model in fitted("binary"), make_pipeline("passthrough", fitted("binary")):
        refits = c3g.retrain(model, X, YES, n=3)
        plan = c3g.Explainer(model, X).plan(X.iloc[0], "yes", retrained=refits)
        assert [refit.predict(plan.state.to_frame().T)[0] for refit in refits] == ["yes"] * 3


def test_mistakes():
    with pytest.raises(c3g.C3GError, match="not fitted"):
        c3g.Explainer(classifier(), X)
    with pytest.raises(c3g.C3GError, match="refuses a missing value in column 'town'"):
        c3g.Explainer(fitted("binary"), X).counterfactuals(X[:3].assign(town=["Ulm", None, "Ulm"]))
    several = catboost.CatBoostRegressor(**USUAL | QUIET, loss_function="MultiRMSE")
    with pytest.raises(c3g.C3GError, match="several targets"):
        c3g.Explainer(several.fit(X, np.c_[MERIT, GRADE]), X)
    with pytest.raises(c3g.C3GError, match="several targets"):
        c3g.Explainer(classifier(loss_function="MultiLogloss").fit(X, np.c_[MERIT > 0, MERIT > 1] * 1), X)


@pytest.mark.parametrize("suffix", ["cbm", "json"])
@pytest.mark.parametrize("kind", ["binary", "depthwise", "regression", "regression, Poisson"])
def test_files(kind, suffix, tmp_path):
    model = read_model(saved(fitted(kind), tmp_path / f"model.{suffix}"))
    assert_agrees(model, X, more=STRANGERS)
    assert np.ravel(model.predict(X)).tolist() == pytest.approx(np.ravel(fitted(kind).predict(X)).tolist())


@pytest.mark.parametrize("suffix", ["cbm", "json"])
def test_a_file_that_is_cut_short(suffix, tmp_path):
    path = saved(fitted("binary"), tmp_path / f"model.{suffix}")
    content = path.read_bytes()
    for share in (0.2, 0.6, 0.99):
        path.write_bytes(content[: int(share * len(content))])
        with pytest.raises(c3g.C3GError, match="not a whole model"):
            read_model(path)


@pytest.mark.parametrize(("field", "value"), [("splits", [{"split_index": 10**6}] * 4), ("leaf_values", [0])])
def test_positions_that_would_crash_the_library_are_refused(field, value, tmp_path):
    path = saved(fitted("binary"), tmp_path / "model.json")
    dump = json.loads(path.read_text())
    dump["oblivious_trees"][3][field] = value
    path.write_text(json.dumps(dump))
    with pytest.raises(c3g.C3GError, match="not a whole model"):
        read_model(path)
