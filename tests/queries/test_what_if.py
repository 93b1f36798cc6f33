"""`what_if` with a target. Its states and costs are checked against brute force in test_answer_parts.py."""

import json

import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

import c3g

DATA = pd.DataFrame({"pay": range(20), "debt": [3, 1] * 10})
ROW = {"pay": 11, "debt": 1}


def test_a_cut_off_gives_probabilities_and_says_whether_it_is_met():
    model = LogisticRegression(C=0.02).fit(DATA, DATA.pay > 9)
    explainer, target = c3g.Explainer(model, DATA), c3g.Probability(True, 0.75)
    old, short, enough = model.predict_proba(pd.DataFrame({"pay": [11, 12, 19], "debt": 1}))[:, 1]
    assert 0.5 < old < short < 0.75 < enough
    told = explainer.what_if(ROW, {"pay": 19}, target)
    assert (told.outcome, told.new_outcome, told.meets_target) == (
        pytest.approx(old),
        pytest.approx(enough),
        True,
    )
    assert str(told).startswith(
        f"P(True) {old:.4g} -> {enough:.4g}, cost 0.4211 (meets the target, at least 0.75)"
    )
    assert json.loads(json.dumps(told.to_dict()))["target"]["at_least"] == 0.75
    assert "misses the target" in str(explainer.what_if(ROW, {"pay": 12}, target))
    assert explainer.what_if(ROW, {"pay": 99}, target).meets_target is False
    assert explainer.what_if(ROW, {"pay": 19}).meets_target is None


def test_a_regressor_needs_no_target_and_takes_only_between():
    explainer = c3g.Explainer(LinearRegression().fit(DATA, 2 * DATA.pay), DATA)
    assert str(explainer.what_if(ROW, {"pay": 15})).startswith("prediction 22 -> 30,")
    assert explainer.what_if(ROW, {"pay": 15}, c3g.Between(25, 35)).meets_target
    with pytest.raises(c3g.C3GError, match="regressor"):
        explainer.what_if(ROW, {"pay": 15}, 1)


def test_the_model_is_asked_once():
    calls = []
    explainer = c3g.Explainer(lambda frame: calls.append(len(frame)) or frame.pay > 12, DATA)
    calls.clear()
    assert explainer.what_if(ROW, {"pay": 15}).new_outcome
    assert calls == [2]
