"""InterpretML's explainable boosting machines, against their own `predict`."""

import copy
from functools import cache

import model_zoo as zoo
import numpy as np
import pytest
from exact_reading import assert_agrees, assert_cheapest, quietly, read_exactly

import c3g
from c3g.models.describe import account

glassbox = pytest.importorskip("interpret.glassbox")

QUICK = {"outer_bags": 1, "max_rounds": 12, "smoothing_rounds": 4, "interaction_smoothing_rounds": 2}
QUICK |= {"learning_rate": 0.3, "max_interaction_bins": 6, "n_jobs": 1}
TERMS = [("income", "job"), ("debt", "years"), ("job", "home", "debt")]
ODD = [("job", "astronaut"), ("job", np.nan), ("home", np.nan), ("years", np.nan)]


@cache
def ebm(task):
    data, merit = zoo.loans("text+missing")
    if task == "positive":
        model = glassbox.ExplainableBoostingRegressor(objective="gamma_deviance", interactions=1, **QUICK)
    elif task == "amount":
        model = glassbox.ExplainableBoostingRegressor(interactions=2, **QUICK)
    else:
        model = glassbox.ExplainableBoostingClassifier(interactions=TERMS if task == "words" else 0, **QUICK)
    return quietly(model.fit, data, zoo.outcome(merit, task)), data


@pytest.mark.parametrize("task", ["words", "three", "amount", "positive"])
def test_an_ebm_is_read_exactly_and_its_answers_are_cheapest(task):
    model, data = ebm(task)
    assert_agrees(model, data, ODD)
    assert_cheapest(model, data, rows=1)


def test_the_account_counts_interactions_and_not_trees():
    assert account(read_exactly(*ebm("words"))) == (
        "The model is read exactly: ExplainableBoostingClassifier, an additive model with 3 interactions "
        "on 5 features."
    )


def test_categories_keep_their_types_though_the_model_knows_only_their_text():
    data, merit = zoo.loans("text")
    data = data.assign(home=data.home == "own", job=data.job.str.len().astype(str), years=data.years / 2)
    kinds = ["continuous", "nominal", "continuous", "nominal", "nominal"]
    model = glassbox.ExplainableBoostingClassifier(feature_types=kinds, interactions=1, **QUICK)
    categories = read_exactly(model.fit(data, merit > 1), data).categories
    assert repr((categories["home"], categories["job"])) == "((False, True), ('4', '5'))"
    assert sorted(categories["years"]) == sorted(set(data.years))
    assert_agrees(model, data, [("years", 7.5)])


def test_an_ebm_in_a_pipeline_takes_its_columns_by_position():
    data, merit = zoo.loans("text")
    model = zoo.encoded(glassbox.ExplainableBoostingClassifier(interactions=1, **QUICK))
    assert_agrees(model.fit(data, merit > 1), data, ODD[:1])


def test_an_ebm_that_is_edited_in_place_is_noticed():
    model, data = copy.deepcopy(ebm("words"))
    explainer = c3g.Explainer(model, data)
    model.term_scores_[0][2] += 1
    with pytest.raises(c3g.C3GError, match="changed"):
        explainer.counterfactual(data.iloc[0])
