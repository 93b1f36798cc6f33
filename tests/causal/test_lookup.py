"""Rules that compare columns with thousands of categories."""

import json

import numpy as np
import pandas as pd
import pytest

import c3g
from c3g.causal.feature import Feature
from c3g.causal.lookup import FEWEST_CASES
from c3g.causal.model import CausalModel
from c3g.language.evaluate import Truth
from c3g.language.formulas import AllOf, AnyOf, Compare, Not
from c3g.language.ground import GroundRules


def towns(count):
    names = [f"t{number}" for number in range(count)]
    return pd.DataFrame({"home": names, "work": names[1:] + names[:1], "a": np.arange(count) % 10})


@pytest.mark.seeds(12)
def test_a_table_agrees_with_its_cases(seed):
    rng = np.random.default_rng(seed)
    features = [Feature("a", categories=tuple(range(150))), Feature("b", categories=(0, 1, 2)), Feature("n")]
    causal = CausalModel(features, GroundRules(), "l1")

    def test(name, was=False):
        return Compare(name, "=", int(rng.integers(160 if name == "a" else 4)), was)

    draw, is_table = [
        (lambda: test("a"), True),
        (lambda: AllOf((test("a"), test("b"))), True),
        (lambda: AllOf((test("b"), test("a", was=True), test("a"))), True),
        (lambda: AllOf((test("a"), test("n"))), False),
        (lambda: AllOf((test("a"), Not(test("b")))), False),
        (lambda: AllOf((test("a"), test(rng.choice(["a", "b"])))), False),
    ][seed % 6]
    formula = AnyOf(tuple(draw() for _ in range(FEWEST_CASES)))
    after, before = rng.integers(0, [151, 4, 4], (2, 50_000, 3)).astype(float)  # the last codes are unknown
    after[rng.random(after.shape) < 0.1] = np.nan
    truth = causal.truth(after, before)
    assert (causal.lookup(formula) is not None) == is_table
    np.testing.assert_array_equal(truth(formula), np.any([truth(case) for case in formula.parts], axis=0))


def test_telling_answers_does_not_go_through_the_categories(monkeypatch):
    data = towns(1000)
    model = c3g.RuleModel.parse('label(1) :- home = "t7", a > 5.  otherwise(0).')
    explainer = c3g.Explainer(model, data, rules=c3g.Rules.parse(":- home = work."))
    answers = explainer.counterfactuals(data.iloc[[1, 6]], 1)
    evaluated, evaluate = [], Truth._evaluate
    monkeypatch.setattr(Truth, "_evaluate", lambda *given: evaluated.append(1) or evaluate(*given))
    told = json.dumps(answers.to_dict()) + answers.to_html()
    assert "home from t1 to t7" in told
    assert "work from t7 to" in told
    assert len(evaluated) < len(data)


def test_reasons_sum_up_a_long_list():
    data = towns(300)
    names = ", ".join(f'"{name}"' for name in data["home"])
    model = c3g.RuleModel.parse(
        f"categories((home; work), ({names})).  label(1) :- home = work.  otherwise(0)."
    )
    assert str(c3g.Explainer(model, data).why(data.iloc[0])).splitlines()[1:] == [
        "  The rule for 1 (<model>:1) fails:",
        "    these values are not among the 300 matching combinations:",
        "      home is t0.",
        "      work is t1.",
    ]
