"""Every importer's ensembles, against the model's own word on every state."""

from itertools import product

import model_zoo
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingRegressor, RandomForestClassifier

import c3g

LINEAR = ("logistic", "ridge", "poisson", "linear", "scorecard", "pipeline_logistic")
ENSEMBLES = [name for name in model_zoo.EXACT if not name.startswith(LINEAR)]
RULES = """
income >= 6 :- years >= 2, changed(years).
:- change(income) > 7.
cost(0.13) :- debt < 0.15.
weight(years, 0.7).
"""
WIDTHS = {"income": 12, "debt": 1, "years": 5 / 0.7}


def options_of(row, data):
    """Every state that RULES admit, with its cost."""
    values = [[row[name]] if pd.isna(row[name]) else sorted(data[name].dropna().unique()) for name in data]
    states = pd.DataFrame(product(*values), columns=data.columns).astype(data.dtypes)
    pushed = (states.years >= 2) & (states.years != row.years)
    settled = {**row, "income": np.where(pushed, max(6, row.income), row.income)}
    cost = 0.13 * (states.debt < 0.15)
    for name in data.columns[row.notna()]:
        cost += (
            abs(states[name] - settled[name]) / WIDTHS[name] if name in WIDTHS else states[name] != row[name]
        )
    admissible = ~(pushed & (states.income < 6)) & (states.income - row.income <= 7)
    return states[admissible], cost[admissible].to_numpy()


def assert_least(answer, costs, has_target):
    if answer.status != "already":
        assert answer.status == ("optimal" if has_target.any() else "infeasible")
        assert answer.lower_bound == pytest.approx(costs[has_target].min(initial=np.inf), abs=1e-6)


@pytest.mark.parametrize("name", ENSEMBLES)
def test_every_importer_gives_the_cheapest_answer_under_causal_rules(name):
    model, data = model_zoo.fitted(name)
    explainer = c3g.Explainer(model, data, rules=c3g.Rules.parse(RULES))
    for _, row in pd.concat([data.head(2), data[data.isna().any(axis=1)].head(1)]).iterrows():
        states, costs = options_of(row, data)
        outcomes = model.predict(states)
        if name in model_zoo.REGRESSORS:
            low, high = np.quantile(outcomes, [0.7, 0.85]).tolist()
            targets = [c3g.Between(low, high), c3g.Between(hi=float(outcomes.min())), c3g.Between(lo=1e6)]
            cases = [(target, target.accepts(outcomes)) for target in targets]
        else:
            labels = model.classes_.tolist()
            cases = [(wanted, np.isin(outcomes, wanted)) for wanted in (labels[:1], labels[1:], labels[-1:])]
            chances = model.predict_proba(states)[:, 1]
            for target in c3g.Probability(labels[1], 0.6, 0.7), c3g.Probability(labels[1], at_most=0.25):
                cases.append((target, target.accepts(chances)))
        for target, has_target in cases:
            assert_least(explainer.counterfactual(row, target), costs, has_target)


@pytest.mark.parametrize(
    "name", ["xgboost", "forest", "xgboost_three", "xgboost_gamma", "boosting_regressor"]
)
def test_a_cut_off_at_the_very_value_of_a_state_and_just_past_it(name):
    model, data = model_zoo.fitted(name)
    explainer, row = c3g.Explainer(model, data, rules=c3g.Rules.parse(RULES)), data.iloc[3]
    states, costs = options_of(row, data)
    regressor = name in model_zoo.REGRESSORS
    outcomes = (model.predict(states) if regressor else model.predict_proba(states)[:, 1]).astype(float)
    for value in np.unique(outcomes)[[-4, -1]]:
        for least in value, min(np.nextafter(value, np.inf), np.inf if regressor else 1):
            target = c3g.Between(lo=least) if regressor else c3g.Probability(1, at_least=least)
            assert_least(explainer.counterfactual(row, target), costs, outcomes >= least)


def test_a_tied_vote_goes_to_the_first_class():
    data, merit = model_zoo.loans(rows=120)
    model = RandomForestClassifier(2, random_state=0).fit(data, merit > 1)
    explainer, ties = c3g.Explainer(model, data, rules=c3g.Rules.parse(RULES)), 0
    for _, row in data.head(8).iterrows():
        states, costs = options_of(row, data)
        for label in False, True:
            assert_least(explainer.counterfactual(row, label), costs, model.predict(states) == label)
        ties += (model.predict_proba(states)[:, 1] == 0.5).sum()
    assert ties


def test_trees_without_splits():
    data = model_zoo.loans()[0]
    explainer = c3g.Explainer(GradientBoostingRegressor(n_estimators=2).fit(data, np.ones(len(data))), data)
    assert explainer.counterfactual(data.iloc[0], c3g.Between(lo=2)).status == "infeasible"
    assert explainer.semifactual(data.iloc[0], c3g.Between(0, 2), minimize="income").state["income"] == 0


def test_a_one_hot_group_switches_as_one_action():
    data, merit = model_zoo.loans("text")
    dummies = pd.get_dummies(data.drop(columns="home"), dtype=int)
    model = RandomForestClassifier(9, max_depth=4, random_state=0).fit(dummies, merit > 1)
    jobs = [name for name in dummies if name.startswith("job_")]
    explainer = c3g.Explainer(
        model, dummies, rules=c3g.Rules.parse(f"{RULES} one_hot(job, ({', '.join(jobs)})).")
    )
    switched = 0
    for label, row in data.drop(columns="home").head(10).iterrows():
        states, costs = options_of(row, data.drop(columns="home"))
        answer = explainer.counterfactual(dummies.loc[label], True, actionable=["job", "income"])
        within = (states.debt == row.debt) & (states.years == row.years)
        assert_least(answer, costs, model.predict(pd.get_dummies(states, dtype=int)) & within.to_numpy())
        switched += "job" in set(answer.changes.feature)
    assert switched
