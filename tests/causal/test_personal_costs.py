"""Weights with a body, and percentiles of long columns. See test_interventions.py for brute force."""

import numpy as np
import pandas as pd
import pytest

import c3g

MODEL = c3g.RuleModel.parse('label("yes") :- hours >= 50. label("yes") :- hours <= 10. otherwise("no").')
DATA = pd.DataFrame({"hours": [0, 100, 25, 25], "children": [0, 1, 0, 2]})
RULES = c3g.Rules.parse(
    """weight(hours, 2). weight(hours, 5) :- hours < was(hours).
    weight(hours, 4) :- busy. busy :- parent. parent :- was(children) > 0."""
)


def test_rows_that_differ_only_in_their_weights_get_their_own_answers():
    answers = c3g.Explainer(MODEL, DATA, rules=RULES).counterfactuals(DATA[2:])
    assert answers.states.hours.tolist() == [50, 10]
    assert answers.cost.tolist() == pytest.approx([2 * 0.25, 5 * 0.15])


def test_the_keyword_replaces_every_weight_of_its_feature():
    ruled, row, weights = c3g.Explainer(MODEL, DATA, rules=RULES), DATA.iloc[3], {"hours": 1}
    assert ruled.counterfactual(row, weights=weights).cost == pytest.approx(0.15)
    assert ruled.plan(row, weights=weights).cost == pytest.approx(0.15)
    assert ruled.counterfactual(row).cost == pytest.approx(0.75)
    assert c3g.Explainer(MODEL, DATA, rules=RULES, weights=weights).counterfactual(row).cost == 0.15


def test_a_move_costs_the_share_of_the_data_that_it_passes():
    random = np.random.default_rng(0)
    hours = np.where(random.random(20_000) < 0.4, 0, random.lognormal(6, 1, 20_000).round())
    explainer = c3g.Explainer(MODEL, pd.DataFrame({"hours": hours}), cost="percentile")
    for start, end in [(0, 5), (0, 400), (900, 300), (hours.max(), 0)]:
        low, high = sorted([start, end])
        passed = np.mean((low < hours) & (hours < high)) + np.isin(hours, [low, high]).mean() / 2
        assert explainer.what_if({"hours": start}, {"hours": end}).cost == pytest.approx(passed, abs=0.011)
