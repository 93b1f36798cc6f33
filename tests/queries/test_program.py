"""Plain clingo on the text of `program`, against brute force."""

import json
import re
import subprocess
import sys
from dataclasses import replace

import brute_force
import clingo
import pandas as pd
import pytest
from exact_problem import Sum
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


def is_past_the_cap(text, cost):
    cap = re.search(r"No price is written as more than ([\d,.]+), so", text)
    return cap and cost >= float(cap[1].replace(",", ""))


def assert_agrees(problem, target="yes", model=None, added="", keeps=lambda result: True):
    """`keeps` tells which interventions the `added` text allows."""
    explainer = problem.explainer(model)
    predict = problem.predict if model is None else problem.on_states(model.predict)
    for row in problem.rows[: None if model is None else 2]:
        if predict([row]) == [target]:
            continue
        text = explainer.program(problem.record(row), target, **problem.options)
        answer = solved(text + added)
        allowed = filter(keeps, brute_force.reaching(problem, row, target, predict))
        best = min(allowed, key=lambda result: brute_force.rank(problem, result), default=None)
        assert (answer is None) == (best is None), problem
        if best:
            result = brute_force.apply(problem, row, brute_force.exact(problem, answer[0]))
            assert result.admissible and keeps(result) and predict([result.state]) == [target], problem
            if added and is_past_the_cap(text, best.cost):
                continue
            assert brute_force.rank(problem, result) == brute_force.rank(problem, best), problem
            assert answer[1] == pytest.approx(float(best.cost), rel=1e-5, abs=1e-5)


@pytest.mark.seeds(25)
def test_clingo_finds_the_cheapest_for_rule_models(seed):
    assert_agrees(random_problem(seed, shifts=seed % 2))


@pytest.mark.seeds(9)
def test_clingo_takes_weight_rules_and_percentile_costs(seed):
    cost = "percentile" if seed % 3 else None
    assert_agrees(random_problem(f"weights {seed}", forms=("weights", "lever"), cost=cost, data=True))


def test_clingo_takes_a_charge_for_each_unit_of_an_action_and_no_other():
    model = c3g.RuleModel.parse('label("yes") :- a >= 4. label("yes") :- b >= 6. otherwise("no").')
    ranges, row = "range((a; b), 0, 10).  step((a; b), 1).", {"a": 0, "b": 0}

    def program(rules):
        return c3g.Explainer(model, rules=c3g.Rules.parse(ranges + rules)).program(row, "yes")

    for rate, actions, cost in (0.01, {"a": 4}, 0.44), (0.1, {"b": 6}, 0.6):
        answer = solved(program(f"cost({rate} * change(a)) :- change(a) > 0."))
        assert answer == (actions, pytest.approx(cost, abs=1e-5))
    with pytest.raises(c3g.C3GError, match="a charge in proportion only to the change"):
        program("cost(a + b).")


@pytest.mark.seeds(20)
def test_clingo_takes_shifts_and_equations(seed):
    problem = random_problem(f"shifts {seed}", shifts=True, special=seed % 4 == 3, equations=seed % 2 == 1)
    names = [feature.name for feature in problem.features]
    # Their right sides read new values here, while the conditions do no arithmetic.
    for shifts, field in (problem.shifts, "amount"), (problem.pieces, "value"):
        for place, rule in enumerate(shifts):
            constant, terms = getattr(rule, field)
            causes = names[: names.index(rule.feature)]
            reading = "change" if field == "amount" else "now"
            terms = tuple((k, reading if name in causes else was, name) for k, was, name in terms)
            shifts[place] = rule._replace(**{field: Sum(constant, terms)})
    assert_agrees(problem)


@pytest.mark.seeds(25)
def test_an_added_constraint_on_a_value_gives_the_cheapest_that_meets_it(seed):
    problem = random_problem(f"added {seed}", shifts=seed % 3 == 2)
    best = brute_force.cheapest(problem, problem.rows[0])
    name, value = next(iter(best.actions.items())) if best and best.actions else (problem.columns[0], None)
    feature = problem.feature(name)
    if value is None or feature.categories:
        added = f':- action("{name}", "{value}").'
    elif feature.step % 1:
        added = f':- steps("{name}", {value / feature.step}).'
    else:
        added = f':- action("{name}", {value}).'

    def keeps(result):
        return name not in result.actions or result.actions[name] != value

    assert_agrees(problem, added=added, keeps=keeps)


@pytest.mark.seeds(21)
def test_an_added_declaration_is_obeyed(seed):
    problem = random_problem(f"declared {seed}", shifts=seed % 3 == 2)
    for row in problem.rows[:2]:
        if problem.predict([row]) == ["yes"]:
            continue
        text = problem.explainer().program(problem.record(row), "yes", **problem.options)
        for place, feature in enumerate(problem.features):
            fixed = replace(problem, features=list(problem.features))
            fixed.features[place] = replace(feature, immutable=True)
            answer, best = solved(f'{text} immutable("{feature.name}").'), brute_force.cheapest(fixed, row)
            assert (answer is None) == (best is None), problem
            if best:
                result = brute_force.apply(fixed, row, brute_force.exact(problem, answer[0]))
                assert result.admissible and problem.predict([result.state]) == ["yes"], problem
                assert result.cost == best.cost or is_past_the_cap(text, best.cost), problem


def loan(rules="", threshold=60000):
    model = c3g.RuleModel.parse(f'label("yes") :- balance >= {threshold}, job != "none".', otherwise="no")
    rules = c3g.Rules.parse(rules or "range(balance, 0, 100000).", "loan.lp")
    explainer = c3g.Explainer(model, rules=[rules, c3g.Rules.parse('categories(job, ("none", "clerk")).')])
    return explainer.program({"balance": 1, "job": "clerk", "years": 0, "pet": "cat"})


@pytest.mark.parametrize(
    ("bound", "balance"),
    [("V < 70000", 70000), ("V <= 70000", 70001), ("V < 71234", 71999), ("V < 100000", 100000)],
)
def test_a_bound_on_a_number_with_many_steps(bound, balance):
    actions, cost = solved(f'{loan()} :- action("balance", V), {bound}.')
    assert actions == {"balance": balance}
    assert cost == pytest.approx((balance - 1) / 100000, abs=1e-5)


@pytest.mark.parametrize(
    ("added", "balance"),
    [("", "2.5"), (':- action("balance", V), V < 3.', 3), (':- action("balance", V), V > 3.', "2.5")],
)
def test_decimals_do_not_slip_past_a_bound(added, balance):
    assert solved(loan("range(balance, 0, 9). step(balance, 0.1).", 2.5) + added)[0] == {"balance": balance}


def test_the_text_speaks_of_the_users_features_and_rules():
    text = loan(
        'range(balance, 0, 100000). range(years, 0, 3).\nbalance += 100 * change(years).\n:- job = "none".'
    )
    assert """constraint("loan.lp:3", "job = 'none'").  % :- job = "none".""" in text
    assert 'shift("loan.lp:2", "balance", "years = 1").  % balance += 100 * change(years).' in text
    assert 'on_cut("balance >= 60000", "balance", ">= 60000").' in text


def test_a_misspelt_name_shows_in_the_answer():
    control, shown = clingo.Control(), []
    control.add(loan() + 'immutable("jbo"; "job").')
    control.ground()
    control.solve(on_last=lambda model: shown.extend(map(str, model.symbols(shown=True))))
    assert sorted(shown) == ['action("balance",60000)', 'unknown_feature("jbo")']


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
    with pytest.raises(c3g.C3GError, match=r"more than 5,000 ways.*coarser step"):
        loan("range((balance; years), 0, 100000). balance += change(years).")
    with pytest.raises(c3g.C3GError, match="more than 150 amounts"):
        loan("range(balance, 0, 100000). range(years, 0, 200). balance += change(years).")
