"""A row's gap between the pieces of an equation, and arithmetic on changes of large values."""

from decimal import Decimal

import pytest

import c3g

PIECES = """
range(age, 20, 80). range(hr, 60, 200). indirect(hr).
hr = 220 - age :- age <= 50.
hr = 270 - 2 * age :- age > 50.
"""
SIZES = ["3", "16777214", "16777214.37", "123456789.1", "1000000000000", "999999999999.7"]


def explainer(accepted, rules):
    model = c3g.RuleModel.parse(f'label("yes") :- {accepted}.', otherwise="no")
    return c3g.Explainer(model, rules=c3g.Rules.parse(rules))


def test_the_gap_carries_over_to_another_piece():
    answer = explainer("hr >= 140", PIECES).counterfactual({"age": 64, "hr": 105})
    assert (answer.status, answer.state["age"], answer.state["hr"]) == ("optimal", 43, 140)


@pytest.mark.parametrize(("right_side", "hr"), [("170", 170), ("was(hr) + 3", 108), ("220 - was(age)", 119)])
def test_only_a_right_side_of_other_features_takes_the_gap(right_side, hr):
    rules = PIECES.replace("220 - age", right_side)
    assert explainer("hr >= 140", rules).what_if({"age": 64, "hr": 105}, {"age": 40}).state["hr"] == hr


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(
    "rule",
    [
        "c += 0.015 * change(a).",
        "c += 0.025 * change(a) - 0.01 :- changed(a).",
        "c = was(c) + 0.02 * change(a).",
        "c = 0.02 :- 0.015 * change(a) >= 0.015.",
        "c = 0.02 :- 0.015 * change(a) + change(b) > 0.0149.",
    ],
)
def test_a_change_is_exact_at_any_size(rule, size):
    top = Decimal(size) + 1
    declared = f"range(a, {size}, {top}). step(a, 0.01). range(c, 0, 1). step(c, 0.01). indirect(c)."
    answer = explainer("c >= 0.02", f"{declared} range(b, 0, 1). immutable(b). {rule}").counterfactual(
        {"a": float(size), "b": 0, "c": 0}
    )
    assert (answer.status, answer.state["a"], answer.state["c"]) == ("optimal", float(top), 0.02)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("rule", ["c += 0.015 * change(a).", "c >= was(c) + 0.02 :- a = 1."])
def test_a_small_move_of_a_large_value_is_kept(rule, size):
    wanted = Decimal(size) + Decimal("0.02")
    declared = f"range(a, 0, 1). range(c, {size}, {wanted + 1}). step(c, 0.01). indirect(c)."
    answer = explainer(f"c >= {wanted}", f"{declared} {rule}").counterfactual({"a": 0, "c": float(size)})
    assert (answer.status, answer.state["a"], answer.state["c"]) == ("optimal", 1, float(wanted))
