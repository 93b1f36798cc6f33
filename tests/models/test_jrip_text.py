"""The rules that Weka's JRip prints."""

import numpy as np
import pandas as pd
import pytest
from small_world import applicants, assert_cheapest

import c3g
from c3g.models.files.reading import read_model

# What Weka 3.6.14 printed for the rows of `graded`.
PRINTED = """
JRIP rules:
===========

(home = own) and (job = nurse) => grade=high (36.0/7.0)
(Years (job) >= 5) and (town = Ulm) => grade=high (29.0/6.0)
(debt <= 0.242411) and (Years (job) >= 3) => grade=high (22.0/7.0)
(debt <= 0.581234) => grade=mid (85.0/40.0)
 => grade=<=low (128.0/46.0)

Number of Rules : 5

Correctly Classified Instances         194               64.6667 %

  a  b  c   <-- classified as
 82  5 27 |  a = <=low
 11 67 13 |  b = high
 35 15 45 |  c = mid
"""
LAST = " => grade=low (1.0/0.0)"


def graded():
    data, merit = applicants()
    data["debt"] += np.random.default_rng(0).random(300) / 10
    data.loc[::13, "debt"], data.loc[::17, "job"] = np.nan, np.nan
    grades = np.array(["<=low", "mid", "high"])[np.digitize(merit, [-0.6, 0.6])]
    return data.rename(columns={"years": "Years (job)"}), grades


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_it_gives_wekas_confusion_matrix(newline, tmp_path):
    data, grades = graded()
    (tmp_path / "rules.txt").write_text(PRINTED, newline=newline)
    model = read_model(tmp_path / "rules.txt")
    matrix = pd.crosstab(grades, model.predict(data.round(6)))
    assert matrix.to_numpy().tolist() == [[82, 5, 27], [11, 67, 13], [35, 15, 45]]
    assert [decision.source.line for decision in model.form.decisions] == [5, 6, 7, 8]
    assert c3g.RuleModel.parse(str(model)) == model


def test_answers_are_cheapest():
    data = applicants()[0].rename(columns={"years": "Years (job)"})
    assert_cheapest(c3g.RuleModel.parse(PRINTED), data)


def test_answers_keep_clear_of_the_sixth_decimal():
    data, _ = graded()
    explainer = c3g.Explainer(
        c3g.RuleModel.parse(PRINTED), data, rules=c3g.Rules.parse("step(debt, 0.00000001).")
    )
    answer = explainer.counterfactual(dict(data.iloc[1], debt=0.6, job="none", town="Bonn"), "mid")
    assert answer.state["debt"] == pytest.approx(0.5812335, abs=1e-12)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("(size = '(-inf-5.5]')", [1, 0, 0]),
        ("(size = a <= 3)", [0, 1, 0]),
        ("(size = small)", [0, 0, 0]),
        ("(Class = 3) and (member = TRUE)", [1, 0, 0]),
        ("(Class >= -1.5) and (Class <= 1)", [0, 1, 0]),
    ],
)
def test_each_form_of_condition(body, expected):
    rows = pd.DataFrame(
        {"size": ["'(-inf-5.5]'", "a <= 3", "Small"], "Class": [3, 1, 3], "member": [True, True, False]}
    )
    model = c3g.RuleModel.parse(f"{body} => grade=high (2.0/0.0)\n{LAST}")
    assert (model.predict(rows) == "high").tolist() == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("(a <= 1) => grade=high (2.0/0.0)", "last rule is missing"),
        (f"(a < 1) => grade=high (2.0/0.0)\n{LAST}", ":1: Expected a condition"),
        (f"(a <= 1) => grade=high\n{LAST}", ":1: Expected a rule"),
        (f"{LAST}\n{LAST}", ":2: .*Give one model"),
    ],
)
def test_mistakes(text, words):
    with pytest.raises(c3g.C3GError, match=words):
        c3g.RuleModel.parse(text)


def test_a_rule_of_jrips_in_a_comment_is_only_that():
    model = c3g.RuleModel.parse(f'%*\n{LAST}\n*%\n% {LAST}\notherwise("any").')
    assert model.form.labels == ["any"]
