"""Calibration, thresholds, ensembles of models and the boosters' rarer objectives."""

from functools import cache, partial

import lightgbm
import model_zoo as zoo
import numpy as np
import pytest
import xgboost
from exact_reading import assert_agrees, assert_cheapest, quietly, read_exactly
from sklearn import ensemble, svm, tree
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.preprocessing import OrdinalEncoder

import c3g
from c3g.models.describe import account
from c3g.models.importers.dispatch import import_model

calibrated = partial(CalibratedClassifierCV, ensemble=False, cv=2)
soft_vote = partial(ensemble.VotingClassifier, voting="soft")
threshold = FixedThresholdClassifier
votes = partial(zoo.forest, n_estimators=5, max_depth=None)  # whole votes, which often tie with a threshold
xgb_regressor = partial(xgboost.XGBRegressor, n_jobs=1, **zoo.SMALL)
lgbm_regressor = partial(lightgbm.LGBMRegressor, **zoo.SMALL, **zoo.LIGHT)
MEMBERS = [
    ("tree", zoo.encoded(zoo.decision_tree(), OrdinalEncoder())),
    ("forest", zoo.encoded(zoo.forest())),
]

# name: (an unfitted model, the kind of data, the task)
MODELS = {
    "sigmoid_xgboost": (calibrated(zoo.xgb()), "category+missing", "binary"),
    "sigmoid_svm": (calibrated(zoo.encoded(svm.LinearSVC())), "text", "words"),
    "sigmoid_exponential": (zoo.encoded(calibrated(zoo.boosting(loss="exponential"))), "text", "binary"),
    "sigmoid_three": (calibrated(zoo.forest()), "numbers", "three"),
    "isotonic_forest": (calibrated(votes(), method="isotonic"), "numbers+missing", "binary"),
    "isotonic_xgboost": (calibrated(zoo.xgb(), method="isotonic"), "numbers", "binary"),
    "isotonic_lightgbm": (calibrated(zoo.lgbm(sigmoid=2), method="isotonic"), "numbers", "words"),
    "isotonic_logistic": (calibrated(zoo.logistic(), method="isotonic"), "numbers", "binary"),
    "temperature_forest": (calibrated(zoo.forest(), method="temperature"), "numbers", "binary"),
    "temperature_boosting": (calibrated(zoo.boosting(), method="temperature"), "numbers", "binary"),
    "temperature_three": (calibrated(zoo.logistic(), method="temperature"), "numbers", "three"),
    "temperature_xgboost": (calibrated(zoo.xgb(), method="temperature"), "numbers", "three"),
    "folds_of_trees": (CalibratedClassifierCV(zoo.decision_tree(), method="isotonic"), "numbers", "binary"),
    "threshold_votes": (threshold(votes(), threshold=0.4), "numbers", "binary"),
    "threshold_first": (threshold(votes(), threshold=0.2, pos_label="approved"), "numbers", "words"),
    "threshold_decision": (threshold(svm.LinearSVC(), threshold=0.5, pos_label=0), "numbers", "binary"),
    "threshold_calibrated": (
        threshold(calibrated(zoo.histogram(), method="isotonic"), threshold=0.8),
        "category",
        "binary",
    ),
    "tuned": (TunedThresholdClassifierCV(zoo.encoded(zoo.logistic()), cv=2, thresholds=9), "text", "words"),
    "bagging": (
        ensemble.BaggingClassifier(n_estimators=4, max_features=2, random_state=0),
        "numbers+missing",
        "words",
    ),
    "bagging_regressor": (ensemble.BaggingRegressor(n_estimators=3, random_state=0), "numbers", "amount"),
    "adaboost": (zoo.encoded(ensemble.AdaBoostClassifier(n_estimators=9, random_state=0)), "text", "words"),
    "adaboost_three": (ensemble.AdaBoostClassifier(zoo.decision_tree(), n_estimators=4), "numbers", "three"),
    "voting": (soft_vote(MEMBERS, weights=[1, 2]), "text", "words"),
    "voting_regressor": (
        ensemble.VotingRegressor([("x", xgb_regressor()), ("no", "drop"), ("l", lgbm_regressor())]),
        "numbers+missing",
        "amount",
    ),
    "xgboost_hinge": (zoo.xgb(objective="binary:hinge"), "numbers", "binary"),
    "xgboost_logitraw": (zoo.xgb(objective="binary:logitraw"), "numbers", "binary"),
    "xgboost_logistic": (xgb_regressor(objective="reg:logistic"), "numbers", "binary"),
    "xgboost_cox": (xgb_regressor(objective="survival:cox"), "numbers", "positive"),
    "lightgbm_entropy": (lgbm_regressor(objective="cross_entropy"), "numbers", "binary"),
    "lightgbm_lambda": (lgbm_regressor(objective="cross_entropy_lambda"), "numbers", "binary"),
    "lightgbm_sqrt": (lgbm_regressor(reg_sqrt=True), "numbers", "amount"),
}


@cache
def fitted(name):
    if name.startswith("temperature") and "temperature" not in CalibratedClassifierCV.__doc__:
        pytest.skip("temperature scaling came with scikit-learn 1.8")
    model, kind, task = MODELS[name]
    data, merit = zoo.loans(kind, rows=200)
    return quietly(model.fit, data, zoo.outcome(merit, task)), data


@pytest.mark.parametrize("name", MODELS)
def test_it_is_read_exactly_and_its_answers_are_cheapest(name):
    model, data = fitted(name)
    assert_agrees(model, data)
    assert_cheapest(model, data, rows=1)


@pytest.mark.parametrize("folds", [False, True])
def test_a_frozen_model_is_calibrated_once_or_for_each_fold(folds):
    inner, data = zoo.fitted("pipeline_forest")
    labels = zoo.outcome(zoo.loans("text")[1], "words")
    model = CalibratedClassifierCV(FrozenEstimator(inner), ensemble=folds, cv=2).fit(data, labels)
    assert_agrees(model, data, [("job", "astronaut")])


def test_a_threshold_on_a_fitted_model_needs_no_fitting_and_is_watched():
    inner, data = zoo.fitted("boosting")
    model = threshold(inner, threshold=0.9)
    assert_agrees(model, data)
    explainer = c3g.Explainer(model, data)
    model.set_params(threshold=0.2)
    with pytest.raises(c3g.C3GError, match="changed"):
        explainer.counterfactual(data.iloc[0])


def test_a_tied_vote_is_settled_without_asking_the_model():
    won, lost = (read_exactly(*fitted(name)).form for name in ("threshold_votes", "threshold_first"))
    assert (won.vote, won.ties_to_second) == (0.2, True)
    assert (lost.vote, lost.ties_to_second) == (0.2, False)


def test_rankers_and_survival_times():
    data, merit = zoo.loans()
    grades, groups = zoo.outcome(merit, "three"), [20] * 20
    assert_agrees(xgboost.XGBRanker(n_jobs=1, **zoo.SMALL).fit(data, grades, group=groups), data)
    assert_agrees(lightgbm.LGBMRanker(**zoo.SMALL, **zoo.LIGHT).fit(data, grades, group=groups), data)
    rows = xgboost.DMatrix(data, label_lower_bound=np.exp(merit), label_upper_bound=np.exp(merit))
    booster = xgboost.train({"objective": "survival:aft", "nthread": 1}, rows, 4)
    assert read_exactly(booster, data).form.link == "exp"


def test_the_account_says_when_only_labels_are_proved():
    assert "Probability are not proved" in account(read_exactly(*fitted("sigmoid_three")))
    assert "Probability" not in account(read_exactly(*fitted("sigmoid_xgboost")))


@pytest.mark.parametrize(
    ("model", "task", "cause"),
    [
        (CalibratedClassifierCV(zoo.forest(), cv=2), "three", "more than two classes. With ensemble=False"),
        (CalibratedClassifierCV(svm.LinearSVC(), cv=2), "binary", "sums of trees. With ensemble=False"),
        (calibrated(soft_vote([("a", zoo.boosting())])), "binary", "calibrates a mean"),
        (soft_vote([("a", zoo.boosting()), ("b", zoo.xgb())], weights=[3, -1]), "binary", "negative weight"),
        (calibrated(zoo.forest(), method="isotonic"), "three", "isotonic calibration of 3 classes"),
        (calibrated(svm.SVC()), "binary", "kernel 'rbf'"),
        (ensemble.VotingClassifier([("a", zoo.forest())]), "binary", "hard votes"),
        (soft_vote([("a", zoo.boosting())]), "three", "no plain sum"),
        (ensemble.BaggingClassifier(zoo.logistic(), 2), "binary", "of LogisticRegressions"),
        (
            ensemble.AdaBoostRegressor(tree.DecisionTreeRegressor(), n_estimators=2),
            "amount",
            "AdaBoostRegressor",
        ),
    ],
)
def test_what_is_not_exact_is_a_black_box_that_names_the_cause(model, task, cause):
    data, merit = zoo.loans(rows=100)
    imported = import_model(model.fit(data, zoo.outcome(merit, task)), data)
    assert imported.form is None and cause in imported.opaque_because


@pytest.mark.parametrize("wrapper", [calibrated, threshold, TunedThresholdClassifierCV])
def test_a_wrapper_that_is_not_fitted_is_refused(wrapper):
    with pytest.raises(c3g.C3GError, match="is not fitted"):
        c3g.Explainer(wrapper(zoo.forest()), zoo.loans()[0])


def test_a_level_stretch_at_one_half_is_known_to_give_the_first_class():
    data, merit = zoo.loans(rows=200)
    inner = zoo.xgb().fit(data, merit > 1)
    order = np.argsort(inner.predict_proba(data)[:, 1], kind="stable")
    rows = data.iloc[order[[0, 60, 140, -1]]]
    model = CalibratedClassifierCV(FrozenEstimator(inner), method="isotonic", cv=2)
    model.fit(rows, [False, True, False, True])
    assert (model.predict_proba(data)[:, 1] == 0.5).mean() > 0.2
    assert read_exactly(model, data).form.noise < 1e-4
    assert_cheapest(model, data, rows=1)
