"""An ordered Categorical is as if declared `ordered`."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import c3g

SIZES = ["XS", "S", "M", "L", "XL"]
BY_SIZE = c3g.RuleModel.parse('label(1) :- size = "L".  label(1) :- a > 8.  otherwise(0).')


def people(levels=SIZES, ranks=range(5), ordered=True):
    rows = [(rank, a) for rank in ranks for a in range(10)] * 6
    ranks, a = np.array(rows).T
    return pd.DataFrame({"size": pd.Categorical.from_codes(ranks, levels, ordered=ordered), "a": a})


def answer(rules, row=10, model=BY_SIZE, data=None):
    data = people() if data is None else data
    return c3g.Explainer(model, data, rules=c3g.Rules.parse(rules)).counterfactual(data.iloc[row])


def one_hot(model):
    encoder = make_column_transformer((OneHotEncoder(), ["size"]), remainder="passthrough")
    return make_pipeline(encoder, model)


@pytest.mark.parametrize("rules", ["", "decreasing(size).", ':- size > "S", a < 3.', 'size >= "M" :- a > 6.'])
def test_answers_are_those_of_the_declaration(rules):
    declaration = 'ordered(size, ("XS", "S", "M", "L", "XL")).'
    ordered, plain = people(ranks=[0, 1, 3]), people(ranks=[0, 1, 3], ordered=False)
    implied = c3g.Explainer(BY_SIZE, ordered, rules=c3g.Rules.parse(rules)).counterfactuals(ordered)
    declared = c3g.Explainer(BY_SIZE, plain, rules=c3g.Rules.parse(rules + declaration)).counterfactuals(
        plain
    )
    assert_series_equal(implied.cost, declared.cost)
    assert_frame_equal(implied.changes, declared.changes)
    assert implied.states["size"].dtype == ordered["size"].dtype


def test_a_move_costs_its_ranks():
    assert str(answer("")).splitlines() == [
        "0 -> 1, cost 0.5 (proved cheapest)",
        "  1. Raise size from S to L.",
    ]


@pytest.mark.parametrize(
    ("rules", "cost"),
    [
        ('ordered(size, ("S", "L", "M", "XS", "XL")).', 0.25),
        ("categorical(size).", 1),
        ('categories(size, ("S", "L")).', 0.5),
        ('categories(size, ("L", "XXL")).', 1),
    ],
)
def test_a_declaration_wins(rules, cost):
    assert answer(rules).cost == cost


@pytest.mark.parametrize("levels", [SIZES, [0, 1, 2, 5, 10], [10, 5, 2, 1, 0]])
@pytest.mark.parametrize(
    "model",
    [
        one_hot(LogisticRegression()),
        one_hot(DecisionTreeClassifier()),
        HistGradientBoostingClassifier(max_iter=20),
    ],
)
def test_levels_that_the_model_never_met_count_as_ranks_but_are_not_chosen(model, levels):
    data = people(levels, ranks=[1, 2, 3])
    explainer = c3g.Explainer(model.fit(data, data["size"] == levels[3]), data)
    answers = explainer.counterfactuals(data, True)
    assert model.predict(answers.states).all()
    assert answers.cost.tolist() == [(3 - rank) / 4 for rank in data["size"].cat.codes]
    assert set(answers.status) == {"optimal", "already"}
    assert explainer.leeway(data.iloc[0])["size"].categories == tuple(levels[1:3])


def test_numbers_move_among_their_levels_unless_a_step_is_declared():
    data, model = people([0, 1, 2, 5, 10]), c3g.RuleModel.parse("label(1) :- size > 2.5.  otherwise(0).")
    assert answer("", model=model, data=data).state["size"] == 5
    assert answer("step(size, 1).", model=model, data=data).state["size"] == 3


def test_a_model_cannot_add_up_categories():
    model = c3g.RuleModel.parse("label(1) :- size + a > 4.5.  otherwise(0).")
    with pytest.raises(c3g.C3GError, match="uses size as a number"):
        answer("", model=model, data=people([0, 1, 2, 5, 10]))


def test_a_mark_for_unknown_is_no_level():
    assert answer("", data=people(["XS", "S", "?", "L", "XL"])).cost == pytest.approx(1 / 3)
