"""Names, units and reason groups reach every sentence, picture and report. Data keeps the column names."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from lenders import rule_model
from sklearn.linear_model import LogisticRegression

import c3g

WORDS = """
name(inc, "yearly income"). unit(inc, "$"). name(mob, "time with us"). unit(mob, "months").
name(hs, "housing"). name(hs, "A1", "rented"). name(hs, "A2", "owned"). name(hs, "A3", "free").
name(sc, "rating"). unit(sc, "%"). indirect(sc).
"""
MODEL = 'label("yes") :- inc >= 3000.5, mob > 11, hs != "A1".'
DATA = pd.DataFrame(
    {"inc": [0.5, 9000, 4000], "mob": [0, 40, 20], "hs": ["A1", "A2", "A3"], "sc": [5, 60, 9]}
)
ROW = DATA.iloc[0]
CODES = re.compile(r"\b(inc|mob|hs|sc|A[123])\b")


def explainer(more="", effect="sc += change(mob)."):
    return c3g.Explainer(rule_model(MODEL), DATA, rules=c3g.Rules.parse(WORDS + effect + more, "w.lp"))


def test_an_answer_has_the_words_and_its_data_the_columns():
    answer = explainer().counterfactual(ROW)
    for sentence in (
        "Raise yearly income from $0.50 to $3,000.50 ($3,000.50 or more works).",
        "Raise time with us from 0 months to 12 months",
        "rating then rises from 5% to 17%",
        "Change housing from rented to owned (free works too).",
    ):
        assert sentence in str(answer)
    assert set(answer.changes.feature) == set(answer.to_dict()["state"]) == set(DATA)
    assert answer.state.hs == "A2"


@pytest.mark.parametrize(
    "ask",
    [
        lambda: explainer().why(ROW),
        lambda: explainer().principal_reasons(ROW),
        lambda: explainer().principal_reasons(DATA),
        lambda: explainer().notice(ROW, "yes"),
        lambda: explainer().leeway(DATA.iloc[1]),
        lambda: explainer().leeway(DATA.iloc[1])["hs"],
        lambda: explainer().semifactual(DATA.iloc[1], minimize="inc"),
        lambda: explainer().what_if(ROW, {"mob": 3}),
        lambda: explainer().what_if(ROW, {"mob": 99}),
        lambda: explainer().audit("mob", DATA),
        lambda: explainer().audit("hs"),
        lambda: explainer(effect="").pairs("yes"),
        lambda: explainer("range(inc, 0, 99). immutable(hs).").counterfactual(ROW),
        lambda: explainer().counterfactual(ROW)._repr_html_(),
        lambda: explainer().counterfactuals(DATA)._repr_html_(),
    ],
)
def test_no_text_has_a_column_s_code(ask):
    text = str(ask())
    assert re.search("yearly income|time with us|housing", text) and not CODES.search(text), text


def test_no_picture_has_a_column_s_code():
    text_class = pytest.importorskip("matplotlib.text").Text
    answers = explainer().counterfactuals(DATA, "yes")
    leeway, heatmap = explainer().leeway(DATA.iloc[1]), answers.plot_heatmap(DATA, [0, 1, 1], 1)
    for figure in (
        answers[0].plot(),
        leeway.plot(),
        answers.plot_importance(),
        answers.plot_by("hs"),
        heatmap,
    ):
        text = " ".join(each.get_text() for each in figure.findobj(text_class))
        assert re.search("yearly income|housing", text) and not CODES.search(text), text


def test_the_report_has_codes_only_in_the_listed_rules(monkeypatch):
    monkeypatch.setattr("c3g.render.canvas.available", lambda: False)
    page, listed = explainer().counterfactuals(DATA, "yes").to_html(by="hs").split('<h2 id="rules">')
    data = json.loads(re.search('type="application/json">(.*?)</script>', listed)[1])
    shown = [data["changes"], data["plan"], *((each["title"], each["values"]) for each in data["columns"])]
    assert "rented" in page and not CODES.search(page + json.dumps(shown))


def test_a_reason_group_adds_up_its_features_and_shows_only_those_that_hurt():
    data = pd.DataFrame(np.random.default_rng(0).integers(0, 10, (200, 4)), columns=["a", "b", "c", "d"])
    model = LogisticRegression().fit(data, data.sum(axis=1) > 18)
    row, rules = {"a": 1, "b": 0, "c": 6, "d": 0}, c3g.Rules.parse('reason("Thin file", (a, b, c)).')
    apart = c3g.Explainer(model, data).principal_reasons(row, True).table.set_index("reason").weight
    grouped = c3g.Explainer(model, data, rules=rules)
    table = grouped.principal_reasons(row, True).table
    assert table.reason.tolist() == ["Thin file", "d"] and table.feature[1] == apart.drop("d").idxmax()
    assert "c" not in apart and apart.d < table.weight[1] < apart.a + apart.b
    assert table.equals(grouped.principal_reasons(pd.DataFrame([row]), True).table.set_index("rank"))
    assert re.search(r"1\. Thin file\n +B: 0 .*\n +A: 1 .*\n  2\. D: 0", grouped.notice(row, True))


def test_a_derived_value_is_cut_short_and_an_action_is_not():
    rules = c3g.Rules.parse("range(owed, 0, 9000). immutable(cap). indirect(use). use = owed / cap.")
    model = rule_model('label("yes") :- use <= 0.34.')
    told = c3g.Explainer(model, rules=rules).what_if(
        {"owed": 2000, "cap": 3000, "use": 2 / 3}, {"owed": 1000}
    )
    assert "use then falls from about 0.6667 to about 0.3333" in str(told)
    near = c3g.Explainer(rule_model('label("yes") :- x <= 0.3333.'), immutable="x").why({"x": 1 / 3})
    assert "x is about 0.33333, which is over 0.3333" in str(near)


def test_an_action_that_only_makes_another_cheaper_offers_no_other_values():
    rules = c3g.Rules.parse(
        'range(pay, 0, 5000). categories(job, ("clerk", "nurse")). weight(pay, 20).'
        'pay ~ 0 :- job = "clerk". pay ~ 800 :- job = "nurse".'
    )
    explainer = c3g.Explainer(rule_model('label("y") :- pay >= 2000.'), rules=rules)
    assert "Change job from clerk to nurse.\n" in str(explainer.counterfactual({"job": "clerk", "pay": 650}))


def test_a_name_that_says_your_is_not_given_another():
    words = c3g.Rules.parse('name(inc, "your income").')
    even_if = c3g.Explainer(rule_model(MODEL), DATA, rules=words).semifactual(ROW, maximize="inc")
    assert str(even_if).startswith("Even if your income were")


def test_a_typical_value_that_the_rules_would_refuse_too_is_left_out():
    model = rule_model('label("yes") :- debt <= 10. label("yes") :- pay > 90.')
    data = pd.DataFrame({"debt": [5] * 30 + [50] * 10, "pay": [40] * 30 + [95] * 10})
    letter = c3g.Explainer(model, data).notice({"debt": 50, "pay": 60}, "yes")
    assert "Debt: 50 (typical of those we accept: 5)" in letter and "Pay: 60\n" in letter


def test_a_special_code_takes_no_unit():
    answer = explainer("special(inc, -9).").principal_reasons({**ROW, "inc": -9}, "yes")
    assert "yearly income is -9" in str(answer)
