"""Plain clingo on the text of `program`, against brute force."""

import json
import re
import subprocess
import sys

import brute_force
import clingo
import pandas as pd
import pytest
from random_problems import random_problem
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier
from test_leeway import fitted

import c3g


def solved(text):
    """The last answer's actions and cost; None without one. Any warning is a failure."""
    warnings, answers = [], []
    control = clingo.Control(logger=lambda _, message: warnings.append(message))
    control.add(text)
    control.ground()
    control.solve(on_model=lambda model: answers.append((model.symbols(shown=True), model.cost)))
    assert not warnings
    if not answers:
        return None
    shown, costs = answers[-1]
    actions = [atom.arguments for atom in shown if atom.name == "action"]
    scale = float(re.search(r"cost times ([\d,.]+), plus", text)[1].replace(",", ""))
    values = {n.string: v.string if v.type == clingo.SymbolType.String else v.number for n, v in actions}
    return values, costs[0] / scale


def assert_agrees(problem, target="yes", model=None):
    explainer = problem.explainer(model)
    predict = problem.predict if model is None else problem.on_states(model.predict)
    for row in problem.rows[: None if model is None else 2]:
        if predict([row]) == [target]:
            continue
        answer = solved(explainer.program(problem.record(row), target, **problem.options))
        best = brute_force.cheapest(problem, row, target, predict)
        assert (answer is None) == (best is None), problem
        if best:
            result = brute_force.apply(problem, row, brute_force.exact(problem, answer[0]))
            assert result.admissible and predict([result.state]) == [target], problem
            assert brute_force.rank(problem, result) == brute_force.rank(problem, best), problem
            assert answer[1] == pytest.approx(float(best.cost), rel=1e-5, abs=1e-5)


@pytest.mark.seeds(25)
def test_clingo_finds_the_cheapest_for_rule_models(seed):
    assert_agrees(random_problem(seed, shifts=seed % 2))


@pytest.mark.seeds(6)
def test_clingo_finds_the_cheapest_for_forests_with_tied_votes(seed):
    problem = random_problem(seed, missing=False)
    assert_agrees(problem, 1, fitted(problem, RandomForestClassifier(2, random_state=0)))


def test_the_clingo_command_solves_adult(tmp_path):
    X = c3g.datasets.load("adult")[0]
    explainer = c3g.Explainer(c3g.datasets.published("adult", "ripper"), X, rules=c3g.datasets.rules("adult"))
    (tmp_path / "question.lp").write_text(explainer.program(X.iloc[0]), encoding="utf-8")
    command = [sys.executable, "-m", "clingo", "--outf=2", "question.lp"]
    output = json.loads(subprocess.run(command, cwd=tmp_path, capture_output=True, check=False).stdout)
    answer = explainer.counterfactual(X.iloc[0])
    (change,) = answer.changes.query("kind == 'direct'").itertuples()
    assert output["Result"] == "OPTIMUM FOUND"
    assert (
        f'action("{change.feature}",{json.dumps(change.after)})'
        in output["Call"][0]["Witnesses"][-1]["Value"]
    )
    assert output["Models"]["Costs"][0] / 1e7 == pytest.approx(answer.cost, abs=1e-5)


@pytest.mark.parametrize("odd", ['a"). :- #true. %', "a\n:- #true.", "%* a", "a\\", "a\r\0\u2028é"])
def test_names_and_values_stay_text(odd):
    data = pd.DataFrame({odd: [odd, "plain"] * 5})
    pipeline = make_pipeline(OneHotEncoder(), DecisionTreeClassifier()).fit(data, data[odd])
    actions, cost = solved(c3g.Explainer(pipeline, data).program({odd: "plain"}, odd))
    escaped = odd if odd.isprintable() else repr(odd)[1:-1]
    assert (actions, round(cost, 5)) == ({escaped: escaped}, 1)


def test_what_it_refuses():
    data = pd.DataFrame({"pay": [1, 9]})
    with pytest.raises(c3g.C3GError, match="linear model"):
        c3g.Explainer(LogisticRegression().fit(data, [0, 1]), data).program({"pay": 1})
    with pytest.raises(c3g.C3GError, match="black box"):
        c3g.Explainer(lambda frame: frame.pay > 5, data).program({"pay": 1})
    with pytest.raises(c3g.C3GError, match="already"):
        c3g.Explainer(DecisionTreeClassifier().fit(data, [0, 1]), data).program({"pay": 1}, 0)
