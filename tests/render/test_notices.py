"""Letters, read as the people who get them would."""

import json
import re
from html.parser import HTMLParser

import borrowers
import pandas as pd
import pytest
from lenders import ROW, lender, lending, rule_model

import c3g

JARGON = r"cost|proved|optimal|feasible|model|margin|stability|\.lp|_|->|None|nan"
EVERYTHING = "{{ {'accepted': accepted, 'reasons': reasons, 'steps': steps, 'safe': safe} | tojson }}"


def flowing(letter):
    return " ".join(letter.split())


def test_a_letter_has_the_decision_the_reasons_and_the_plan():
    assert lending().notice({**ROW, "debt": 600}, "yes") == (
        "Dear applicant,\n\n"
        "We are sorry to tell you that we cannot accept your application.\n\n"
        "The main reasons, with the most important first, are:\n\n"
        "  1. Debt: 600\n"
        "  2. Income: 2,500\n\n"
        "With all these changes, and everything else as it is now, we would expect to\n"
        "accept your application:\n\n"
        "  - Raise income from 2,500 to 3,000 or more.\n"
        "  - Lower debt from 600 to 500 or less.\n\n"
        "This is not a promise. We assess every new application afresh.\n"
    )


def test_an_accepted_person_is_told_so_and_nothing_else():
    letter = lending().notice({**ROW, "income": 4000}, "yes")
    assert (
        letter == "Dear applicant,\n\nWe are pleased to tell you that your application has been accepted.\n"
    )


def test_without_a_plan_the_reasons_stand_alone():
    letter = flowing(lending(immutable="income").notice(ROW, "yes"))
    assert "The main reason is: 1. Income: 2,500" in letter and letter.endswith("did not find any.")


@pytest.mark.parametrize("family", ["tree", "function"])
def test_a_plan_that_could_not_be_checked_is_not_called_safe(family):
    data = pd.DataFrame({"income": [0, 3000, 10000], "debt": [1000, 500, 0]})
    letter = flowing(c3g.Explainer(lender(family), data).notice(ROW, "yes"))
    assert "could still be turned down" in letter and "expect" not in letter


def test_a_plan_that_is_less_safe_than_asked_says_so():
    _, explainer, rows = borrowers.lender("booster")
    options = {"actionable": ["months", "housing"], "stability": 1.0}
    plans = explainer.plans(rows, 1, **options)
    letters = explainer.notices(plans, 1).map(flowing)
    assert (plans.stability < 1).any()
    assert letters.str.contains("could still be turned down").tolist() == (plans.stability < 1).tolist()
    assert letters.str.contains("did not find any").tolist() == plans.cost.isna().tolist()


def test_every_range_in_a_letter_is_accepted_at_both_ends():
    model, explainer, rows = borrowers.lender("booster")
    for label, text in explainer.notices(rows, 1, template=EVERYTHING).items():
        actions = [action for step in json.loads(text)["steps"] for action in step["actions"]]
        goals = {action["feature"]: action["after"]["raw"] for action in actions}
        for action in actions:
            for end in filter(None, (action["at_least"], action["at_most"], action["after"])):
                assert model.predict(rows.loc[[label]].assign(**goals | {action["feature"]: end["raw"]})) == 1


def test_a_batch_has_a_letter_without_jargon_for_each_refused_row():
    model, explainer, _ = borrowers.lender("booster")
    rows = borrowers.borrowers()[0].head(10).rename(index="id{}".format)
    letters = explainer.notices(rows, 1)
    assert letters.index.tolist() == rows.index[model.predict(rows) == 0].tolist()
    assert letters.iloc[1] == explainer.notice(rows.loc[letters.index[1]], 1)
    assert not letters.str.contains(JARGON).any() and letters.str.contains("typical of those").all()
    assert explainer.notices(rows.head(0), 1).empty


def test_a_goal_that_has_a_name_is_no_amount():
    letter = lending(rules=c3g.Rules.parse('name(income, 3000, "a living wage").')).notice(ROW, "yes")
    assert "Change income from 2,500 to a living wage." in letter


def test_effects_are_told_without_the_rule_s_place():
    rules = c3g.Rules.parse("indirect(income). income += -2 * change(debt).", "bank.lp")
    letter = lending(rules=rules).notice(ROW, "yes")
    assert "We would then expect income to rise from 2,500 to 3,000." in letter
    assert not re.search(JARGON, letter)


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("template", ["html", "<p>{{ reasons[0].facts[0].value.text }} {{ row.job }}</p>"])
def test_a_user_s_text_stays_text(template):
    job = "<i>{{ 6 * 7 }} & co</i>"
    explainer = c3g.Explainer(
        rule_model('label("yes") :- job = "<u>clerk".'), pd.DataFrame({"job": ["<u>clerk"]})
    )
    page = Tags(explainer.notice({"job": job}, "yes", template=template))
    assert job in page.text and not {"i", "u"} & page.tags
    assert f"Job: {job} P.S." in explainer.notice({"job": f"{job}\n\nP.S."}, "yes")


def test_a_template_may_extend_a_shipped_one(tmp_path):
    path = tmp_path / "ours.j2"
    path.write_text(
        '{% extends "notice.html" %}{% block closing %}{{ fields.bank }}, {{ row.age }}{% endblock %}',
        "utf-8",
    )
    letter = lending().notice(ROW, "yes", template=path, fields={"bank": "Hale & Sons"})
    assert "Hale &amp; Sons, 30" in letter and "Raise income" in letter


def test_numbers_take_another_language_s_marks():
    template = '{{ reasons[0].facts[0].value.text | separators(".", ",") }}'
    assert lending().notice({**ROW, "income": 2500.5}, "yes", template=template) == "2.500,5"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": None}, "needs a `target`"),
        ({"template": "htlm"}, "Cannot read the `template` 'htlm'"),
        ({"template": 3}, "`template` takes"),
        ({"template": "Hello\n{% if %}"}, "fails at line 2: Expected an expression"),
        ({"template": "\n\n{{ resons }}"}, "fails at line 3: 'resons' is undefined"),
        ({"template": "{{ reasons.__class__.__name__ }}"}, "unsafe"),
        ({"template": "{{ reasons.clear() }}"}, "unsafe"),
        ({"fields": ["bank"]}, "`fields` must be a dict"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(c3g.C3GError, match=message):
        lending().notice(ROW, **{"target": "yes"} | options)


def test_only_plans_for_the_same_target_make_letters():
    explainer, rows = lending(), pd.DataFrame([ROW])
    for answers in (explainer.counterfactuals(rows, "yes"), lending("tree").plans(rows, "yes")):
        with pytest.raises(c3g.C3GError, match="not plans for this model"):
            explainer.notices(answers, "yes")
    with pytest.raises(c3g.C3GError, match="plans for another `target`"):
        explainer.notices(explainer.plans(rows), "yes")
    with pytest.raises(c3g.C3GError, match="pass `max_changes=` to `plans`"):
        explainer.notices(explainer.plans(rows, "yes"), "yes", max_changes=1)
