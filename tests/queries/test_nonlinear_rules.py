"""Nonlinear rules on numbers with many steps, where a verdict can come and go between two breakpoints."""

import numpy as np
import pandas as pd
import pytest

import c3g
from c3g.solve.query import Query, as_matrix

MODEL = c3g.RuleModel.parse('label("yes") :- c >= 300. otherwise("no").')
DOMAINS = "range(a, 0, 3000). range(b, 0, 9000). range(c, -9000, 9000). step((a; b; c), 1). indirect(c).\n"
ROW = {"a": 1000, "b": 800, "c": 500}


def explainer(rules, data=None):
    return c3g.Explainer(MODEL, data, rules=c3g.Rules.parse(rules, "rules.lp"))


def failing_values_of_a(ex, row):
    model, (before,) = ex._binder.bind(row)
    values = np.arange(-1, 3002)
    done = Query.of(model, None).apply(before, as_matrix([{model.causal.index["a"]: a} for a in values], 3))
    labels = MODEL.predict(pd.DataFrame(done.after, columns=model.causal.names))
    return values[~done.admissible | (labels != "yes")]


CURVES = [
    "c = 500 - 250 * exp(-(((a - 1700) / 9) ** 2)).",
    "c ~ min(abs(a - 2222), 700).",
    "c = 500 + b / (a - 1501).",
    "b ~ sqrt(a) * 40. c += 0.001 * change(a) * change(b). :- (b - 1300) ** 2 < 2.",
    "c = 500 + log(2500 - a) :- a != 2600.",
]


@pytest.mark.parametrize("rules", CURVES)
def test_leeway_ends_where_trying_every_step_does(rules):
    ex = explainer(DOMAINS + rules)
    found, failing = ex.leeway(ROW)["a"], failing_values_of_a(ex, ROW)
    assert (found.low, found.high) == (failing[failing < 1000].max() + 1, failing[failing > 1000].min() - 1)


def test_a_region_stops_where_the_curve_turns_back():
    ex, row = explainer(DOMAINS + "c = 400 - (a - 2000) ** 2 / 100."), {"a": 1500, "b": 0, "c": -2100}
    assert "Raise a from 1,500 to 1,900 (1,900 to 2,100 works)" in str(ex.counterfactual(row))


def test_nothing_is_said_of_values_beyond_the_data():
    data = pd.DataFrame({"a": [1500, 2050], "c": [-2100, 375]})
    answer = explainer("indirect(c). c = 400 - (a - 2000) ** 2 / 100.", data).counterfactual(data.iloc[0])
    assert "(1,900 to 2,050 works)" in str(answer)


@pytest.mark.parametrize(
    ("rule", "allowed"),
    [
        ("c = a / b.", False),
        ("c = a / b :- b > 0.", True),
        ("c ~ log(b).", False),
        (":- a / b > 9000.", False),
        (":- a / b > 9000, b > 0.", True),
        ("fine :- b = 0. fine :- a / b < 9000. :- not fine.", True),
        ("cost(sqrt(b - 1)) :- changed(b).", False),
        ("weight(b, 2) :- was(a) / was(c) > 1.", True),
    ],
)
def test_a_state_is_refused_if_a_rule_needs_a_value_that_is_undefined(rule, allowed):
    told = explainer(DOMAINS + rule).what_if({**ROW, "c": 0}, {"b": 0})
    assert told.admissible == allowed
    assert allowed or f"`{rule} % undefined if b" in str(told)


def test_a_ratio_keeps_the_gap_of_the_row():
    told = explainer(DOMAINS + "c = 100 * a / b.").what_if({**ROW, "c": 126}, {"b": 400})
    assert told.state["c"] == 251


def test_the_search_of_a_black_box_repairs_a_product():
    data = pd.DataFrame({"a": [1, 3000], "b": [1, 9000]})
    ex = c3g.Explainer(lambda X: X.a >= 2000, data, rules=c3g.Rules.parse(":- |a * b - 800_000| > 900."))
    assert ex.counterfactual({"a": 1000, "b": 800}).state.to_dict() == {"a": 2000, "b": 400}


def test_questions_without_a_row():
    ex = explainer(DOMAINS + 'categories(sex, ("f", "m")). c = a * b / 1000. b >= 5 :- sex = "f".')
    with pytest.raises(c3g.C3GError, match="cannot hold"):
        ex.pairs("yes")
    assert ex.audit("sex").status == "unknown"  # it moves the product, and there is no data to try
    unmoved = explainer(DOMAINS + "range(d, 0, 9). c += change(d) :- a < 0. :- a * b > 5000.")
    assert unmoved.audit("d").status == "safe"
