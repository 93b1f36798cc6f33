"""optbinning's Scorecard and BinningProcess, against their own `predict` and `score`."""

import pickle
import subprocess
import sys
from functools import cache

import model_zoo as zoo
import numpy as np
import pytest
from exact_reading import assert_agrees, assert_cheapest, quietly, read_exactly
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

import c3g
from c3g.models.importers.dispatch import import_model

optbinning = pytest.importorskip("optbinning")
pytestmark = pytest.mark.filterwarnings("ignore:::optbinning")

CODES = -9, -8
ODD = [("job", "astronaut"), ("job", np.nan), ("home", np.nan), ("years", np.nan), ("years", -8)]
DOUBLING = {"pdo": 20, "odds": 1, "scorecard_points": 600}


def applicants():
    """Those who hold the code -9 do so well that it would be the cheapest answer."""
    data, merit = zoo.loans("text+missing")
    data.loc[5::9, "income"], data.loc[6::31, "income"] = CODES
    return data, merit + 3 * (data.income == -9).to_numpy()


def binning(names, **options):
    return optbinning.BinningProcess(list(names), max_n_prebins=6, **options)


@cache
def scorecard(kind):
    data, merit = applicants()
    codes = {"no record": -9, "too new": [-8]} if kind == "min_max" else list(CODES)
    own = {"debt": {"metric_missing": 0.7}} if kind == "plain" else None
    options = {
        "plain": {},
        "pdo": {"scaling_method": "pdo_odds", "scaling_method_params": DOUBLING, "reverse_scorecard": True},
        "min_max": {"scaling_method": "min_max", "scaling_method_params": {"min": 300, "max": 850}},
        "amount": {"intercept_based": True},
    }[kind]
    card = optbinning.Scorecard(
        binning(data, special_codes=codes, binning_transform_params=own),
        LinearRegression() if kind == "amount" else zoo.logistic(),
        rounding="scaling_method" in options,
        **options,
    )
    metrics = {} if kind == "plain" else {"metric_special": "empirical", "metric_missing": "empirical"}
    return quietly(card.fit, data, merit if kind == "amount" else (merit > 1) * 1, **metrics), data


@pytest.mark.parametrize("kind", ["plain", "min_max", "amount"])
def test_a_scorecard_is_read_exactly(kind):
    assert_agrees(*scorecard(kind), ODD)


@pytest.mark.parametrize("kind", ["pdo", "min_max", "amount"])
def test_its_points_are_read_exactly(kind):
    card, data = scorecard(kind)
    assert_agrees(card.score, data, ODD)


def test_answers_are_cheapest_and_never_end_on_a_special_code():
    card, data = scorecard("pdo")
    assert_cheapest(card, data, codes=CODES)
    assert_cheapest(card.score, data, codes=CODES)


def test_the_account_names_the_codes_and_a_category_is_never_one():
    card, data = scorecard("pdo")
    explainer = pickle.loads(pickle.dumps(c3g.Explainer(card, data)))
    imported = explainer._binder.model
    assert sorted(imported.categories["job"]) == ["clerk", "cook", "nurse", "pilot"]
    assert imported.special_codes["income"] == CODES
    assert str(explainer).splitlines() == [
        "The model is read exactly: Scorecard, an additive model on 5 features.",
        "Its special codes are -9, -8.",
    ]
    assert import_model(card).form is not None


def test_a_binning_process_finds_its_columns_by_name_or_by_position():
    data, merit = applicants()
    names = ["years", "job", "income"]
    branch = make_column_transformer((binning(names, special_codes=list(CODES)), sorted(names)))
    assert_agrees(make_pipeline(branch, zoo.forest()).fit(data, merit > 1), data, ODD[:2])
    numbers = data[zoo.NUMBERS]
    dropping = binning(numbers, selection_criteria={"iv": {"strategy": "highest", "top": 2}})
    model = make_pipeline(dropping, zoo.logistic()).fit(numbers.to_numpy(), merit > 1)
    assert len(read_exactly(model, numbers).form.features) == 2


def test_a_scorecard_that_is_not_fitted_or_is_fitted_again_is_refused():
    data, merit = zoo.loans()
    card = optbinning.Scorecard(binning(data), zoo.logistic())
    with pytest.raises(c3g.C3GError, match="Scorecard is not fitted"):
        c3g.Explainer(card, data)
    explainer = c3g.Explainer(card.fit(data, (merit > 1) * 1).score, data)
    card.fit(data, (merit > 0) * 1)
    with pytest.raises(c3g.C3GError, match="fitted again"):
        explainer.counterfactual(data.iloc[0], c3g.Between(lo=1))


@pytest.mark.parametrize("order", [1, -1])
def test_the_solvers_of_c3g_and_optbinning_share_a_process(order):
    """Both hold a copy of HiGHS, and in highspy 1.15 the two have one file name."""
    modules = ["highspy", "ortools.linear_solver.pywraplp"][::order]
    subprocess.run([sys.executable, "-c", f"import {', '.join(modules)}; highspy.Highs().run()"], check=True)
