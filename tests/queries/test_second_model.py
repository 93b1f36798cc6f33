"""Every requirement of a query binds its alternatives, steps, regions and blockers."""

from dataclasses import replace
from itertools import product

import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import c3g
from c3g.arguments import Limits
from c3g.models.targets import Labels
from c3g.queries.alternatives import alternatives
from c3g.queries.details import findings
from c3g.queries.semifactuals import semifactuals
from c3g.solve.batch import Batch
from c3g.solve.query import Requirement

DATA = pd.DataFrame(product(range(10), range(10), range(40)), columns=["a", "b", "c"])
ROW = {"a": 0, "b": 0, "c": 0}


def tree(accepted):
    return DecisionTreeClassifier(random_state=0).fit(DATA, accepted)


def batch_of(first, second, rules="", aim="cheapest", target=True):
    one, other = (
        c3g.Explainer(model, DATA, rules=c3g.Rules.parse(rules))._batch(ROW, target, Limits(), aim)
        for model in (first, second)
    )
    model = other.model.under(one.model.causal.features, one.model.causal.rules)
    query = replace(one.query, requirements=(*one.query.requirements, Requirement(model, Labels((True,)))))
    return Batch(query, ROW, one.before)


def explained(answers):
    return c3g.Explanation(findings(answers), 0)


@pytest.mark.parametrize("second", [tree(DATA.c <= 30), LogisticRegression(C=1e3).fit(DATA, DATA.c <= 30)])
def test_a_region_ends_where_the_second_model_refuses(second):
    values = explained(batch_of(tree(DATA.c >= 5), second).solve()).region["c"]
    assert (values.low, values.high) == (5, 30)


def test_a_state_that_only_the_first_model_accepts_is_not_early():
    answer = explained(batch_of(tree(DATA.a >= 5), tree(DATA.b >= 2)).solve())
    assert [(step.actions[0].feature, step.outcome) for step in answer.steps] == [("a", True), ("b", True)]


def test_alternatives_all_satisfy_the_second_model():
    batch = batch_of(tree((DATA.a >= 2) | (DATA.b >= 3) | (DATA.c >= 30)), tree(DATA.b < 3))
    assert [explained(each).changes.feature.tolist() for each in alternatives(batch, 3)] == [["a"], ["c"]]


def test_blockers_name_a_second_model_that_cannot_be_satisfied():
    batch = batch_of(tree(DATA.a >= 5), tree(DATA.b.between(2, 3)), "step(b, 5).")
    blockers = explained(batch.solve()).blockers
    assert [each.text for each in blockers] == ["the DecisionTreeClassifier must give True"]
    assert blockers.answer.state.to_dict() == {"a": 5, "b": 0, "c": 0}


def test_an_even_if_flips_only_the_first_target():
    batch = batch_of(tree(DATA.a >= 8), tree(DATA.b < 9), aim="costliest", target=False)
    assert explained(batch.solve(semifactuals)).state.to_dict() == {"a": 7, "b": 0, "c": 0}
