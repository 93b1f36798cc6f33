"""Audits against trying every change, of each row and of every possible person."""

import json
import pickle
import random
from dataclasses import replace
from itertools import product

import brute_force
import numpy as np
import pandas as pd
import pytest
from random_problems import random_problem
from sklearn.ensemble import GradientBoostingRegressor, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from test_leeway import fitted

import c3g
from c3g.solve import verify

BANS = "immutable", "indirect", "increasing", "decreasing"
PEOPLE = """categories(sex, ("f", "m")). categories(role, ("husband", "single")). range(pay, 0, 10).
immutable(sex).
:- role = "husband", sex = "f".
"""


def whole_steps(seed, **options):
    """A problem in which people can hold just the values on the declared steps."""
    for attempt in range(1000):
        problem = random_problem(f"{seed} {attempt}", missing=False, data=True, **options)
        if all(
            feature.categories or feature.step in (1, brute_force.Fraction("0.1"))
            for feature in problem.features
        ):
            return problem
    raise AssertionError


def everybody(problem):
    """Those who meet the rules, and hold no special code."""
    domains = [
        f.categories or [value for value in f.grid if value not in f.special] for f in problem.features
    ]
    people = [dict(zip((f.name for f in problem.features), each, strict=True)) for each in product(*domains)]
    return [
        person
        for person in people
        if all(kind == "shift" for kind, _ in brute_force.exceptions(problem, person))
        and brute_force.apply(problem, person, {}).admissible
    ]


def changes(problem, row, names):
    lifted = [(ban, name) for ban in BANS for name in names]
    return brute_force.interventions(problem, row, lifted, actionable=names, max_changes=None)


def without_rules(problem, names):
    free = dict.fromkeys(("immutable", "increasing", "decreasing"), False)
    features = [
        replace(f, fillable=True) if f.name in names else replace(f, range=None, **free)
        for f in problem.features
    ]
    effects = [effect for effect in problem.effects if effect.feature not in names]
    return replace(problem, features=features, effects=effects, constraints=[])


def expected(problem, rows, names, predict):
    for each, status in ((problem, "changes"), (without_rules(problem, names), "forbidden")):
        pairs = [(row, result.state) for row in rows for result in changes(each, row, names)]
        if pairs and predict([row for row, _ in pairs]) != predict([state for _, state in pairs]):
            return status
    return "safe"


def audited(problem, seed):
    rng = random.Random(seed)
    return rng.sample(problem.columns, rng.choice([1, 1, 1, 2]))


def assert_agrees(problem, names, model=None, target=None):
    explainer = problem.explainer(model)
    predict = problem.predict
    if model is not None:
        predict = problem.on_states(
            lambda X: target.accepts(model.predict(X)) if target else model.predict(X)
        )
    audit = explainer.audit(names, problem.frame(problem.rows), target)
    assert list(audit.status) == [expected(problem, [row], names, predict) for row in problem.rows], problem

    people, audit = everybody(problem), explainer.audit(names, target=target)
    assert audit.status == expected(problem, people, names, predict), f"{problem}\n{names}\n{audit}"
    if audit.status == "changes":
        first, second = (brute_force.exact(problem, each) for each in (audit.original, audit.state))
        person = next(person for person in people if first.items() <= person.items())
        assert {**person, **second} in [result.state for result in changes(problem, person, names)]
        assert predict([person]) != predict([{**person, **second}])


@pytest.mark.seeds(24)
def test_audits_of_rule_models(seed):
    problem = whole_steps(seed, linear=seed % 3 == 2)
    assert_agrees(problem, audited(problem, seed))


@pytest.mark.seeds(15)
def test_audits_with_special_codes(seed):
    problem = whole_steps(seed, linear=seed % 3 == 2, special=True)
    assert_agrees(problem, audited(problem, seed))


@pytest.mark.seeds(6)
def test_audits_of_trees_and_linear_models(seed):
    problem = whole_steps(f"fitted {seed}")
    estimator, target = [
        (RandomForestClassifier(4, max_depth=3, random_state=0), None),
        (LogisticRegression(), None),
        (GradientBoostingRegressor(n_estimators=4, learning_rate=0.5, random_state=0), c3g.Between(0.3, 0.8)),
    ][seed % 3]
    assert_agrees(problem, audited(problem, seed), fitted(problem, estimator), target)


@pytest.mark.seeds(10)
def test_rows_with_missing_values(seed):
    problem = random_problem(f"gaps {seed}", data=True)
    names = [feature.name for feature in problem.features if feature.categories][:1] or problem.columns[:1]
    for feature in problem.features:
        feature.declared = True
    audit = problem.explainer().audit(names, problem.frame(problem.rows))
    for row, status in zip(problem.rows, audit.status, strict=True):
        truth = expected(problem, [row], names, problem.predict)
        # Between declared steps there are more values to try than brute force knows.
        assert status == truth or (problem.feature(names[0]).step != 1 and truth != "changes"), problem


def explainer(model_text, rules=PEOPLE):
    return c3g.Explainer(c3g.RuleModel.parse(model_text + ' otherwise("no").'), rules=c3g.Rules.parse(rules))


def test_a_rule_that_forbids_the_change_does_not_clear_the_model():
    audits = explainer('label("yes") :- sex = "m", role = "husband", pay > 3.')
    frame = pd.DataFrame({"sex": "m", "role": ["husband", "single"], "pay": 5}, index=["ann", "bo"])
    rows, anybody = (
        pickle.loads(pickle.dumps(each)) for each in (audits.audit("sex", frame), audits.audit("sex"))
    )
    assert rows.status.to_dict() == {"ann": "forbidden", "bo": "safe"}
    assert (rows.share, rows.flags.tolist()) == (0, [False, False])
    assert rows.witnesses.loc["ann", ["before", "after", "new_outcome"]].tolist() == ["m", "f", "no"]
    assert (anybody.status, anybody.witness.forbidden_by[0].line) == ("forbidden", 3)
    assert "the rules forbid" in str(rows) and "the rules forbid" in str(anybody)
    assert json.loads(json.dumps(rows.to_dict()))["rows"][0]["witness"]["forbidden_by"][0]["line"] == 3
    assert json.loads(json.dumps(anybody.to_dict()))["state"]["sex"] == "f"


def test_effects_follow_the_change():
    audits = explainer('label("yes") :- pay > 7.', PEOPLE + 'pay >= 8 :- sex = "m".')
    assert "sex from f to m, pay follows from 5 to 8: no -> yes" in str(audits.audit("sex"))
    assert audits.audit("role").status == "safe"


def test_a_proof_covers_people_between_the_declared_steps():
    audits = explainer('label("yes") :- sex = "m", pay > 6, pay < 8.', PEOPLE + "step(pay, 5).")
    assert audits.audit("sex").original["pay"] == 7


def test_an_unproved_row_is_not_safe():
    data = pd.DataFrame({"sex": ["f", "m"], "pay": [1, 9]})
    black_box = c3g.Explainer(lambda frame: (frame.pay > 5) & (frame.sex == "m"), data)
    audit = black_box.audit("sex", data, time_limit=0.2)
    assert audit.status.tolist() == ["unknown", "changes"]
    assert audit.flags.isna().tolist() == [True, False]
    assert "at least 1 of 2" in str(audit)
    with pytest.raises(c3g.C3GError, match="black box"):
        black_box.audit("sex")


def test_it_names_a_feature_that_has_no_values():
    with pytest.raises(c3g.C3GError, match="which values 'pay' can take"):
        explainer(
            'label("yes") :- sex = "m", pay > 6.', 'categories(sex, ("f", "m")). immutable(pay).'
        ).audit("sex")


def noisy_people(size):
    random = np.random.default_rng(0)
    data = pd.DataFrame(
        {
            "sex": random.integers(0, 2, size),
            **dict(zip("abcd", random.random((4, size)).round(3), strict=True)),
        }
    )
    return data, data.a + 0.2 * data.sex + random.normal(0, 0.3, size) > 0.6


def test_a_witness_among_the_data_needs_little_work_however_large_the_model():
    data, y = noisy_people(2000)
    forest = RandomForestClassifier(20, random_state=0).fit(data, y)
    audit = c3g.Explainer(forest, data).audit("sex", work_limit=0.05)
    assert audit.status == "changes"
    assert (data == audit.original[data.columns]).all(axis=1).any()
    old, new = forest.predict(pd.DataFrame([audit.original, audit.state])[data.columns])
    assert (audit.witness.outcome, audit.witness.new_outcome) == (old, new) and old != new


def test_a_proof_that_the_budget_cannot_set_up_is_not_begun():
    data, y = noisy_people(2000)
    forest = RandomForestClassifier(20, random_state=0).fit(data, y)
    nobody_in_the_data = c3g.Rules.parse(":- a < 0.5. :- b > a - 0.499. :- c > 0.01.")
    assert (
        c3g.Explainer(forest, data, rules=nobody_in_the_data).audit("sex", work_limit=0.05).status
        == "unknown"
    )


def test_a_probability_among_three_classes_can_be_audited():
    data = pd.DataFrame(product(range(2), range(10)), columns=["sex", "pay"])
    model = LogisticRegression().fit(data, (data.pay + 3 * data.sex) // 5)
    target = c3g.Probability(1, at_least=0.5)
    for limit, status in ((1, "safe"), (9, "changes")):
        meets = target.accepts(model.predict_proba(data[data.pay <= limit - 1])[:, 1]).reshape(2, -1)
        assert (meets[0] != meets[1]).any() == (status == "changes")
        rules = c3g.Rules.parse(f":- pay >= {limit}.")
        assert c3g.Explainer(model, data, rules=rules).audit("sex", target=target).status == status


def test_an_audit_of_rows_asks_the_model_about_the_rows_and_the_witnesses_once(monkeypatch):
    data, y = noisy_people(50)
    explainer, calls = c3g.Explainer(LogisticRegression().fit(data, y), data), []
    predict = verify.predict
    monkeypatch.setattr(verify, "predict", lambda *arguments: calls.append(1) or predict(*arguments))
    assert set(explainer.audit("sex", data).status) == {"changes", "safe"}
    assert len(calls) == 2
