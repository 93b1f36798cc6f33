"""`evaluate`: the scores of states that any tool may have made."""

import itertools

import brute_force
import numpy as np
import pandas as pd
import pytest
from random_problems import random_problem
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import c3g

DATA = pd.DataFrame(itertools.product(range(11), range(11), "pq"), columns=["a", "b", "job"])
LABELS = (DATA.a + DATA.b + np.random.default_rng(0).normal(size=len(DATA)) > 10).astype(int)
MODEL = make_pipeline(
    make_column_transformer((OneHotEncoder(), ["job"]), remainder="passthrough"), LogisticRegression()
).fit(DATA, LABELS)
ROWS = pd.DataFrame({"a": [1, 2, 3], "b": 1, "job": "p"}, index=list("xyz"))


def scored(states, rules="", **options):
    return c3g.Explainer(MODEL, DATA, rules=c3g.Rules.parse(rules), **options).evaluate(ROWS, states, 1)


@pytest.mark.seeds(30)
def test_every_state_that_brute_force_reaches_has_its_cost_and_validity(seed):
    problem = random_problem(seed, linear=seed % 2 == 1, special=seed % 3 == 0)
    row = problem.rows[0]
    results = brute_force.interventions(problem, row, actionable=None, max_changes=None)
    results = [each for each in results if any(value is not None for value in each.state.values())]
    states = [each.state for each in results]
    table = problem.explainer().evaluate(problem.frame([row] * len(states)), problem.frame(states), "yes")
    assert table.admissible.all(), f"{problem}\n{table.broken.unique()}"
    assert table.cost.tolist() == pytest.approx([float(each.cost) for each in results])
    assert table.actions.tolist() == [len(each.actions) for each in results]
    assert table.valid.tolist() == [label == "yes" for label in problem.predict(states)]


def test_a_plans_own_figures():
    ex, refits = c3g.Explainer(MODEL, DATA), c3g.retrain(MODEL, DATA, LABELS, n=5)
    plans = ex.plans(ROWS, 1, retrained=refits)
    table = ex.evaluate(ROWS, plans, 1, refits)
    assert table.index.equals(ROWS.index) and (table.valid & table.admissible).all()
    for name in "cost", "stability", "survival":
        assert table[name].tolist() == pytest.approx([getattr(plan, name) for plan in plans])


def test_survival_is_the_share_of_refits_that_accept():
    refits, states = c3g.retrain(MODEL, DATA, LABELS, n=9), ROWS.assign(b=8.3)
    table = c3g.Explainer(MODEL, DATA).evaluate(ROWS, states, retrained=refits)
    assert table.survival.tolist() == np.mean([refit.predict(states) for refit in refits], axis=0).tolist()
    assert table.valid.tolist() == (MODEL.predict(states) == 1).tolist()


def test_rows_without_an_answer():
    states = ROWS.assign(a=10, b=10)
    blanked = states.mask(np.tile([[True], [False], [False]], 3))
    for given in states.loc[["z", "y"]], blanked:
        table = scored(given)
        assert table.answered.tolist() == table.valid.tolist() == [False, True, True]
        assert table.cost.tolist() == pytest.approx([np.nan, 1.7, 1.6], nan_ok=True)
    assert not scored(pd.DataFrame()).answered.any()
    ex = c3g.Explainer(MODEL, DATA, immutable=["a", "b"])
    assert not ex.evaluate(ROWS, ex.counterfactuals(ROWS, 1), 1).answered.any()
    assert ex.evaluate(ROWS[:0], ROWS[:0], 1).empty


def test_what_follows_is_free_and_a_state_that_leaves_it_out_breaks_the_rule():
    table = scored(ROWS.assign(a=9, b=[6, 1, 8]), "b >= 6 :- a > 8.")
    assert table.cost.tolist() == pytest.approx([0.8, 0.7, 0.8])
    assert table.actions.tolist() == [1, 1, 2]
    assert table.broken.tolist() == ["", "`b >= 6 :- a > 8.` (<rules>:1)", ""]


def test_a_state_that_breaks_a_rule_is_priced():
    line = scored(ROWS.assign(a=10, b=7.5), immutable="a").loc["x"]
    assert (line.valid, line.admissible, line.cost) == (True, False, pytest.approx(0.9 + 0.65))
    assert "immutable(a)" in line.broken and "b is kept to the values that the data has" in line.broken


def test_a_state_that_the_model_refuses_spoils_no_other():
    table = scored(ROWS.assign(a=[10, 10, np.nan], b=10, job=["new", "q", "p"]))
    assert (
        table.valid.tolist()
        == table.admissible.tolist()
        == table.stability.notna().tolist()
        == [False, True, False]
    )
    assert table.cost.tolist() == pytest.approx([2.8, 2.7, 1.9])
    assert "the model refuses" in table.broken["x"] and "a is made missing" in table.broken["z"]


def test_text_and_extra_columns_as_other_tools_give_them():
    states = ROWS.assign(a="10", b=10.0, outcome=1).astype(object)[["outcome", "job", "b", "a"]]
    pd.testing.assert_frame_equal(scored(states), scored(ROWS.assign(a=10, b=10)))


def test_rounding_is_no_change_and_a_continuous_column_has_no_grid():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)), columns=["a", "b"])
    ex = c3g.Explainer(c3g.RuleModel.parse("label(1) :- a > 1. otherwise(0)."), data)
    table = ex.evaluate(data[:5], data[:5].astype("float32").assign(a=np.pi / 3), 1)
    assert (table.actions == 1).all() and table.admissible.all()


def test_one_hot_columns_that_spell_no_category():
    data = pd.get_dummies(DATA, dtype=int)
    model = c3g.RuleModel.parse("label(1) :- job_q = 1. otherwise(0).")
    ex = c3g.Explainer(model, data, rules=c3g.Rules.parse("one_hot(job, (job_p, job_q))."))
    rows = data[data.job_p == 1].head(3)
    table = ex.evaluate(rows, rows.assign(job_p=[0, 1, 0], job_q=[1, 1, 0]), 1)
    assert table.cost.tolist() == [1, 1, 1]
    assert table.valid.tolist() == [True, True, False] and table.admissible.tolist() == [True, False, False]


@pytest.mark.parametrize(
    ("states", "message"),
    [
        (ROWS.reset_index(drop=True), "The index of `states`"),
        (ROWS.loc[["x", "x"]], "name none twice"),
        (ROWS.drop(columns="a"), "`states` lacks the column 'a'"),
        (ROWS.to_dict(), "`states` must be a pandas DataFrame"),
    ],
)
def test_mistakes(states, message):
    with pytest.raises(c3g.C3GError, match=message):
        scored(states)
