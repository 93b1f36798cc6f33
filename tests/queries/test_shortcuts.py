"""What is done only for speed changes no answer."""

import random
import subprocess
import sys

import brute_force
import numpy as np
import pandas as pd
import pytest
from random_problems import random_problem
from sklearn.ensemble import GradientBoostingRegressor, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import c3g
from c3g.models.targets import opposites

HEAVY = {"numpy", "pandas", "clingo", "lark", "scipy", "sklearn", "matplotlib", "xgboost", "lightgbm"}
RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.integers(0, 12, (300, 5)), columns=list("abcde"))
SCORE = X.a * X.b - 5 * X.c + 3 * X.d + RANDOM.normal(0, 8, len(X))


def loaded_by(code):
    report = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    done = subprocess.run(
        [sys.executable, "-c", f"{report}\n{code}"], capture_output=True, text=True, check=True
    )
    assert "c3g" in done.stderr.split()
    return HEAVY.intersection(done.stderr.split())


def test_importing_and_asking_for_help_load_no_heavy_library():
    assert not loaded_by("import c3g")
    for arguments in (["--help"], ["explain", "--help"]):
        assert not loaded_by(
            f"import runpy; sys.argv[1:] = {arguments}; runpy.run_module('c3g', None, '__main__')"
        )


def test_a_rule_model_needs_no_other_modelling_library():
    code = """import c3g
model = c3g.RuleModel.parse('label("yes") :- x > 5.', otherwise="no")
c3g.Explainer(model, ranges={"x": (0, 9)}).counterfactual({"x": 1}).to_dict()"""
    assert loaded_by(code) == {"numpy", "pandas", "clingo", "lark"}


@pytest.mark.seeds(16)
def test_rows_that_differ_where_nothing_can_move_get_their_own_answers(seed):
    problem, rng = random_problem(f"alike {seed}", linear=seed % 4 == 3, cost="l1"), random.Random(seed)
    rows = [{name: rng.choice(problem.rows)[name] for name in problem.rows[0]} for _ in range(12)]
    actionable = rng.sample(list(rows[0]), 1 + seed % 2)
    batch = problem.explainer().counterfactuals(problem.frame(rows), "yes", actionable=actionable)
    explainer = problem.explainer()
    for row, answer in zip(rows, batch, strict=True):
        single = explainer.counterfactual(problem.record(row), "yes", actionable=actionable)
        assert (answer.status, answer.cost) == (single.status, pytest.approx(single.cost)), (
            f"{problem}\n{row}"
        )
        if single.found:
            assert brute_force.exact(problem, answer.state) == brute_force.exact(problem, single.state)


def test_shared_parts_are_those_of_single_calls():
    model = c3g.RuleModel.parse('label("yes") :- a > 6, b > 9.', otherwise="no")
    explainer = c3g.Explainer(model, X, rules=c3g.Rules.parse("b >= 4 :- a > 6. cost(1) :- changed(b)."))
    singles = [explainer.counterfactual(row).to_dict() for _, row in X[:100].iterrows()]
    assert explainer.counterfactuals(X[:100]).to_dict() == {"answers": singles}


@pytest.mark.parametrize(
    ("model", "y", "target"),
    [
        (RandomForestClassifier(6, max_depth=4, random_state=0), SCORE > 20, None),
        (RandomForestClassifier(5, max_depth=3, random_state=0), np.digitize(SCORE, [0, 40]), None),
        (DecisionTreeClassifier(max_depth=5, random_state=0), SCORE > 20, c3g.Probability(True, 0.3, 0.9)),
        (GradientBoostingRegressor(n_estimators=8, random_state=0), SCORE, c3g.Between(10, 30)),
        (LogisticRegression(max_iter=1000), np.digitize(SCORE, [0, 40]), None),
    ],
)
def test_reasons_force_the_outcome_and_none_is_spare(model, y, target):
    """The counterfactual search, which has no shortcut for reasons, is the judge."""
    explainer = c3g.Explainer(model.fit(X, y), X)
    for _, row in X[:6].iterrows():
        reasons = explainer.why(row, target)
        flips = [None] if target is None else [target]
        if target is not None and target.accepts([reasons.outcome])[0]:
            flips = opposites(target)

        def can_flip(held, row=row, flips=flips):
            free = [name for name in X if name not in held]
            return any(explainer.counterfactual(row, flip, actionable=free).found for flip in flips)

        assert reasons.minimal and not can_flip(reasons.values)
        assert all(can_flip(set(reasons.values) - {name}) for name in reasons.values)


def test_many_charges_on_one_condition_add_up():
    model = c3g.RuleModel.parse('label("yes") :- a > 6.', otherwise="no")
    rules = c3g.Rules.parse("n(1..100). cost(3) :- n(I), #count{I: changed(a)} >= 1.")
    answer = c3g.Explainer(model, X, rules=rules).counterfactual(X.iloc[0] * 0)
    assert (answer.status, answer.cost) == ("optimal", pytest.approx(300 + 7 / 11))
