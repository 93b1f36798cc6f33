"""Blockers are enough to give an answer, and none of them can be left out."""

import random
from dataclasses import replace
from itertools import product

import brute_force
import numpy as np
import pandas as pd
import pytest
from answer_cases import KINDS, random_case
from random_problems import shown
from sklearn.tree import DecisionTreeClassifier

import c3g
from c3g.arguments import Limits
from c3g.queries.blockers.correction import correction_set
from c3g.solve.budget import Budget

CHOICES = brute_force.choices


def wider_choices(problem, feature, row, lifted=()):
    """A lifted range leaves the data's values, and what it allowed; only "data" goes beyond those."""
    if feature.categories or (feature.range and ("range", feature.name) not in lifted):
        return CHOICES(problem, feature, row)
    known = [*brute_force.seen(problem, feature), *(feature.range or ()), row[feature.name]]
    known = [value for value in known if value is not None]
    beyond = ("data", feature.name) in lifted or not problem.data
    whole = replace(feature, range=(min(known), max(known)))
    return CHOICES(problem, whole, row, [("range", feature.name)] if beyond else ())


def key_of(problem, blocker):
    if blocker.kind == "constraint":
        return list(problem.statements)[blocker.source.line - 1]
    key = {"missing": "fillable"}.get(blocker.kind, blocker.kind), blocker.feature
    if blocker.source and blocker.source.line:
        assert blocker.source.line == problem.line_of(key)
    return key


def limits_after(lifted, actionable, max_changes):
    freed = [name for kind, name in lifted if kind == "actionable"]
    most = None if ("max_changes", None) in lifted else max_changes
    return {"actionable": [*actionable, *freed], "max_changes": most}


def check_blockers(case, seed):
    problem, rng = case.problem, random.Random(seed)
    limits = {
        "actionable": rng.sample(problem.columns, rng.choice([1, 2])),
        "max_changes": rng.choice([1, None]),
    }
    rng.choice(problem.features).immutable = True
    case = case._replace(explainer=problem.explainer(case.fitted))

    def reaching(row, lifted):
        return brute_force.reaching(
            problem, row, case.target, case.model, lifted, **limits_after(lifted, **limits)
        )

    for row, answer in case.answers(["infeasible"], **limits):
        blockers, failure = answer.blockers, shown(problem, row, answer, limits, answer)
        lifted = [key_of(problem, blocker) for blocker in blockers]
        if blockers.cause != "rules":
            kinds = "immutable", "indirect", "increasing", "decreasing", "fillable", "actionable"
            lifted = [*problem.statements, *product(kinds, problem.columns), ("max_changes", None)]
            assert blockers.cause in ("effects", "model"), failure
            assert not reaching(row, [key for key in lifted if key[0] not in ("effect", "range")]), failure
        elif not any(kind == "step" for kind, _ in lifted):
            result = problem.replay(row, blockers.answer, [*lifted, *product(["choice"], problem.columns)])
            allowed = limits_after(lifted, **limits)
            assert result.admissible and case.model([result.state]) == [case.target], failure
            assert set(result.actions) <= set(allowed["actionable"]), failure
            assert len(result.actions) <= (allowed["max_changes"] or len(row)), failure
            assert all(result.cost <= other.cost + 1e-5 for other in reaching(row, lifted)) or (
                blockers.answer.status == "feasible"
            ), failure
            assert blockers.minimal, failure
            for key in lifted:
                assert not reaching(row, set(lifted) - {key}), failure


@pytest.fixture
def lifted_ranges(monkeypatch):
    monkeypatch.setattr(brute_force, "choices", wider_choices)


@pytest.mark.seeds(12)
@pytest.mark.parametrize("kind", KINDS[:2])
def test_blockers_of_rule_models(seed, kind, lifted_ranges):
    check_blockers(random_case(seed, kind), seed)


@pytest.mark.seeds(1)
@pytest.mark.parametrize("kind", KINDS[2:])
def test_blockers_of_fitted_models(seed, kind, lifted_ranges):
    check_blockers(random_case(seed, kind), seed)


def blockers_of(model, rules, row, data=None, **options):
    model = c3g.RuleModel.parse(model, otherwise="no")
    explainer = c3g.Explainer(model, data, rules=c3g.Rules.parse(rules))
    return explainer.counterfactual(row, "yes", **options).blockers


@pytest.mark.parametrize(
    ("rules", "x", "kind", "text"),
    [
        ("range(x, 0, 10).", 0, "range", "x must end between 0 and 10"),
        ("range(x, 0, 100). step(x, 10).", 0, "step", "x moves in steps of 10"),
        ("range(x, 0, 100). increasing(x).", 50, "increasing", "x may only rise"),
        ("range(x, 0, 100). :- change(x) > 5.", 0, "constraint", "the constraint `:- change(x) > 5.`"),
        ("range(x, 0, 100).", None, "missing", "x is missing, and is not declared fillable"),
    ],
)
def test_each_kind_is_named_with_the_answer_that_it_hides(rules, x, kind, text):
    blockers = blockers_of('label("yes") :- x >= 12, x <= 15.', rules, {"x": x})
    assert [(each.kind, each.text) for each in blockers] == [(kind, text)]
    assert 12 <= blockers.answer.state["x"] <= 15


def test_the_range_of_the_data_can_block():
    blockers = blockers_of('label("yes") :- x > 20.', "", {"x": 3}, pd.DataFrame({"x": [0, 10]}))
    assert [str(each) for each in blockers] == ["x is kept to the values that the data has, 0 to 10"]
    assert blockers.answer.state["x"] == 21


def test_a_limit_on_a_move_is_lifted_before_what_a_person_is():
    rules = 'categories(sex, ("f", "m")). immutable(sex). range(x, 0, 9). weight(x, 50).\n:- change(x) > 2.'
    blockers = blockers_of('label("yes") :- sex = "m". label("yes") :- x > 8.', rules, {"sex": "f", "x": 0})
    assert [(each.kind, each.source.line) for each in blockers] == [("constraint", 2)]


def test_one_limit_is_named_before_two_that_hide_a_cheaper_answer():
    model, rules = 'label("yes") :- a > 0, b > 0. label("yes") :- c > 8.', "range((a; b; c), 0, 9)."
    blockers = blockers_of(model, rules, {"a": 0, "b": 0, "c": 0}, actionable=[])
    assert [str(each) for each in blockers] == ["c may not be acted on (actionable=)"]


@pytest.mark.parametrize(
    ("model", "rules", "cause"),
    [('label("yes") :- x > 5, x < 3.', "", "model"), ('label("yes") :- x > 5.', "x <= 4.", "effects")],
)
def test_the_model_or_the_effects_alone_can_rule_it_out(model, rules, cause):
    blockers = blockers_of(model, f"range(x, 0, 9). {rules}", {"x": 0})
    assert (blockers.cause, list(blockers), blockers.answer) == (cause, [], None)
    assert str(blockers).startswith(f"The {cause} alone")


def test_an_even_if_is_blocked_by_what_blocks_its_counterfactual():
    """`a` is not read by the model, so it is acted on only where a counterfactual leads the way."""
    model = c3g.RuleModel.parse('label("yes") :- b > 5.', otherwise="no")
    rules = c3g.Rules.parse("range((a; b), 0, 9). indirect(b). b >= 9 :- a >= 5. :- a > 4.")
    blockers = c3g.Explainer(model, rules=rules).semifactual({"a": 0, "b": 0}).blockers
    assert ([each.kind for each in blockers], blockers.answer.state["a"]) == (["constraint"], 4)


@pytest.mark.parametrize(
    ("body", "rules", "text"),
    [
        ("x > 2.2, x < 2.4", "", "x moves in steps of 1"),
        ("x = 2.125", "", "x moves in steps of 1"),
        ("x > 2.2, x < 2.4", "step(x, 5).", "x moves in steps of 5"),
        ("x + y > 5.1, x + y < 5.3", "immutable(y).", "x moves in steps of 1"),
        ("x + y > 5000", "immutable(y).", "x is kept to the values that the data has, 0 to 9"),
    ],
)
def test_the_model_is_not_blamed_for_the_steps_or_the_range_of_the_data(body, rules, text):
    model, data = f'label("yes") :- {body}.', pd.DataFrame({"x": [0, 9], "y": [0, 9]})
    blockers = blockers_of(model, rules, {"x": 0, "y": 0}, data)
    assert [each.text for each in blockers] == [text]
    assert list(c3g.RuleModel.parse(model, otherwise="no").predict(blockers.answer.state.to_frame().T)) == [
        "yes"
    ]


def test_a_tree_that_accepts_only_between_the_steps_is_not_blamed():
    fine = pd.DataFrame({"x": np.arange(100) / 10})
    tree = DecisionTreeClassifier().fit(fine, fine.x.between(2.2, 2.4))
    blockers = c3g.Explainer(tree, pd.DataFrame({"x": range(10)})).counterfactual({"x": 0}).blockers
    assert ([each.kind for each in blockers], blockers.answer.state["x"]) == (["step"], 2.2)


def test_where_not_every_number_can_be_tried_the_model_is_not_said_to_rule_it_out():
    blockers = blockers_of('label("yes") :- x + y > 5, x + y < 3.', "range((x; y), 0, 9).", {"x": 0, "y": 0})
    assert blockers.widths and str(blockers).startswith("No values that were tried would do")


def test_nothing_is_claimed_once_the_budget_is_spent():
    model = c3g.RuleModel.parse('label("yes") :- x > 5.', otherwise="no")
    batch = c3g.Explainer(model, ranges={"x": (0, 9)}, immutable="x")._batch({"x": 0}, "yes", Limits())
    assert correction_set(batch.first_query, batch.before[0], Budget(work=0)).cause == "unknown"


def test_nothing_is_claimed_once_the_model_has_contradicted_its_reading():
    data = pd.DataFrame({"x": range(10), "y": [0, 1] * 5})
    tree = DecisionTreeClassifier().fit(data, data.x > 5)
    explainer = c3g.Explainer(tree, data, rules=c3g.Rules.parse(":- change(x) > 2."))
    blocked, free = (explainer.counterfactual({"x": x, "y": 0}) for x in (0, 5))
    tree.tree_.value[:] = tree.tree_.value[1]
    assert (blocked.blockers.cause, blocked.blockers.answer) == ("unknown", None)
    assert "proved" not in str(blocked) and "contradicted" in str(blocked)
    assert (free.to_dict()["region"], free.to_dict()["reasons"]) == (None, None)
