"""Every kind of question about small ensembles under random rules, against trying every intervention."""

import brute_force
import pytest
from random_problems import assert_cheapest, assert_extremes, checked, random_problem
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import c3g
from c3g.arguments import Limits
from c3g.queries.details import findings


@pytest.fixture(params=["thresholds", "arithmetic"])
def way(request):
    """Whether the rules only compare with constants, or also have shifts and sums."""
    return request.param


def learned(name, seed):
    """A random problem, its explainer for an ensemble, and the ensemble as brute force takes it."""
    problem = random_problem(f"ensemble {name} {seed}", data=True, linear="arithmetic" in name)
    X, y = problem.training_set(80, noise=0.15)
    words = [feature.name for feature in problem.features if feature.categories]
    levels = [[*problem.feature(word).categories] for word in words]
    encoder = OneHotEncoder(categories=levels, handle_unknown="ignore", sparse_output=False)
    estimator = (
        HistGradientBoostingClassifier(max_iter=4, max_depth=3, learning_rate=0.7, min_samples_leaf=2)
        if seed % 2
        else RandomForestClassifier(4, bootstrap=False, max_features=1, max_depth=5, random_state=seed)
    )
    model = make_pipeline(make_column_transformer((encoder, words), remainder="passthrough"), estimator)
    return problem, problem.explainer(model.fit(X, y)), problem.on_states(model.predict)


@pytest.mark.seeds(12)
def test_each_alternative_is_the_cheapest_that_repeats_no_earlier_one(way, seed):
    problem, explainer, model = learned(f"alternatives {way}", seed)
    for row in problem.rows[:3]:
        left = brute_force.reaching(problem, row, 1 - model([row])[0], model)
        answers = explainer.alternatives(problem.record(row), k=3, **problem.options)
        for answer in answers:
            assert_cheapest(problem, row, answer, left)
            if left:
                acted = problem.replay(row, answer).actions.keys()
                left = [result for result in left if not acted <= result.actions.keys()]
        assert len(answers) == 3 or not left


@pytest.mark.seeds(10)
def test_the_extreme_value_is_reached_at_the_least_cost(way, seed):
    problem, explainer, model = learned(f"extreme {way}", seed)
    row, limits = problem.rows[0], {"actionable": None, "max_changes": (1, 2, None)[seed % 3]}
    allowed = brute_force.reaching(problem, row, model([row])[0], model, **limits)
    assert_extremes(problem, row, explainer, allowed, limits)


@pytest.mark.seeds(10)
def test_the_costliest_change_that_keeps_the_outcome(way, seed):
    problem, explainer, model = learned(f"costliest {way}", seed)
    limits = {"actionable": None, "max_changes": (1, 2, None)[seed % 3]}
    for row in problem.rows[:2]:
        asking = explainer._batch(problem.record(row), None, Limits(**limits), "costliest")
        answer = c3g.Explanation(findings(asking.solve()), 0)
        read = {asking.model.causal.names[position] for position in asking.model.relevant}
        keeping = brute_force.reaching(problem, row, model([row])[0], model, **limits)
        allowed = [result for result in keeping if result.actions and result.actions.keys() <= read]
        assert answer.status == ("optimal" if allowed else "infeasible"), f"{problem}\n{row}"
        if allowed:
            assert checked(problem, row, answer, allowed).cost == max(result.cost for result in allowed)
