"""A small cohort whose answers can be checked with a little arithmetic."""

import pandas as pd

import c3g

MODEL = """
label("no") :- balance < 600.
label("no") :- score < 600.
label("no") :- job = "none".
otherwise("yes").
"""
RULES = """
range(debt, 0, 500). range(balance, 0, 1000). range(score, 300, 850).
indirect(score). immutable(town).
score >= 620 :- debt = 0.
:- change(balance) > 500.
"""
PEOPLE = pd.DataFrame(
    [
        (100, 400, 599, "clerk", "A"),  # pays the debt and saves 200: cost 0.2 + 0.2
        (500, 700, 700, "clerk", "A"),  # is accepted
        (200, 0, 700, "clerk", "B"),  # would have to save too much
        (0, 500, 850, "none", "B"),  # saves 100 and finds work: cost 0.1 + 1
        (300, 1000, 300, "clerk", None),  # pays the debt: cost 0.6
    ],
    columns=["debt", "balance", "score", "job", "town"],
    index=[7, 7, 3, 3, 7],
)
ODD = '</script><img src=x onerror="alert(1)">&amp; $\\frac{$ $title'


def explainer(rules=RULES):
    return c3g.Explainer(c3g.RuleModel.parse(MODEL), PEOPLE, rules=c3g.Rules.parse(rules))


def answers(rows=PEOPLE):
    return explainer().counterfactuals(rows, "yes")


def odd_cohort():
    """An explainer and its rows, with markup in a label, a name, a category, the index and a comment."""
    rows = pd.DataFrame({ODD: [1, 9, 3], "$g$": [ODD, "<!--", "a\nb"]}, index=[ODD, "<b>", "$"])
    model = c3g.RuleModel.parse(f'label("<i>$\\\\x$") :- `{ODD}` < 5.\notherwise("$_$").')
    return c3g.Explainer(model, rows, rules=c3g.Rules.parse(f"% {ODD}\nimmutable(`$g$`).")), rows
