"""Rule, linear and tree models under arithmetic rules, against trying every intervention."""

import random
from fractions import Fraction

import brute_force
import numpy as np
import pytest
from brute_force import place
from random_problems import assert_cheapest, checked, random_problem
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import c3g
from c3g.solve.milp import shortlist

pytestmark = pytest.mark.filterwarnings("ignore:Bins whose width", "ignore:Feature .* is constant")

CLASSIFIERS = {
    "logistic": LogisticRegression,
    "svm": LinearSVC,
    "scorecard": LogisticRegression,
    "tree": lambda: DecisionTreeClassifier(max_depth=4, random_state=0),
    "forest": lambda: RandomForestClassifier(4, random_state=0),
    "boosting": lambda: GradientBoostingClassifier(n_estimators=5, learning_rate=0.5, random_state=0),
}


@pytest.fixture(autouse=True, params=["program", "lists"])
def method(request, monkeypatch):
    """Such small problems would else all fit on one list."""
    if request.param == "program":
        monkeypatch.setattr(shortlist, "MOST_VALUES", -1)
    else:
        monkeypatch.setattr(shortlist, "SHORT", 4)
        monkeypatch.setattr(shortlist, "LONG", 40)


def fitted(problem, estimator, y=None, binned=False):
    X, labels = problem.training_set()
    words = [feature.name for feature in problem.features if feature.categories]
    numbers = [name for name in X if name not in words]
    shaped = KBinsDiscretizer(3, encode="onehot-dense", strategy="uniform") if binned else StandardScaler()
    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), words),
        (make_pipeline(SimpleImputer(), shaped), numbers),
    )
    return make_pipeline(columns, estimator).fit(X, labels if y is None else y(X, labels))


def three_classes(X, labels):
    number = X.select_dtypes("number").iloc[:, 0]
    return np.where(labels == 1, 1, np.where(number >= number.median(), 2, 0))


def assert_agrees(problem, model, target, predict, accepts):
    explainer, outcomes = problem.explainer(model), problem.on_states(predict) if predict else problem.predict
    for row in problem.rows[:3]:
        answer = explainer.counterfactual(problem.record(row), target, **problem.options)
        if accepts(outcomes([row])[0]):
            assert answer.status == "already"
        else:
            assert_cheapest(problem, row, answer, brute_force.reaching(problem, row, accepts, outcomes))


def problem_for(name, seed, **options):
    return random_problem(f"{name} {seed}", linear=True, data=True, **options)


@pytest.mark.seeds(15)
def test_a_rule_model(seed):
    problem = random_problem(f"rules {seed}", linear=True)
    assert_agrees(problem, None, "yes", None, "yes".__eq__)


@pytest.mark.seeds(12)
def test_a_label_is_reached_at_the_least_cost(seed):
    kind = list(CLASSIFIERS)[seed % len(CLASSIFIERS)]
    problem = problem_for("label", seed)
    model = fitted(problem, CLASSIFIERS[kind](), binned=kind == "scorecard")
    assert_agrees(problem, model, 1, model.predict, lambda label: label == 1)


@pytest.mark.seeds(6)
def test_any_of_several_classes(seed):
    problem = problem_for("classes", seed)
    model = fitted(problem, CLASSIFIERS[("logistic", "forest", "svm")[seed % 3]](), three_classes)
    wanted = random.Random(seed).sample(model.classes_.tolist(), 1 + seed % 2)
    assert_agrees(problem, model, wanted, model.predict, wanted.__contains__)


@pytest.mark.seeds(12)
def test_a_probability(seed):
    problem = problem_for("probability", seed)
    kind, classes = ("logistic", "forest", "boosting")[seed % 3], (None, three_classes)[seed % 2]
    model = fitted(problem, CLASSIFIERS[kind](), classes)
    low, high = random.Random(seed).choice([(0.5, 1), (0.3, 1), (0, 0.2), (0.25, 0.6)])
    target = c3g.Probability(1, at_least=low, at_most=high)
    assert_agrees(problem, model, target, lambda X: model.predict_proba(X)[:, 1], lambda p: low <= p <= high)


@pytest.mark.seeds(4)
def test_a_predicted_value(seed):
    problem = problem_for("value", seed)
    model = fitted(problem, LinearRegression())
    low, high = random.Random(seed).choice([(0.45, np.inf), (-np.inf, 0.1), (0.3, 0.45)])
    assert_agrees(problem, model, c3g.Between(low, high), model.predict, lambda value: low <= value <= high)


@pytest.mark.seeds(9)
def test_the_extreme_value_that_keeps_the_label(seed):
    problem = problem_for("extreme", seed, missing=False)
    model = fitted(problem, CLASSIFIERS[("logistic", "forest", "boosting")[seed % 3]]())
    explainer, outcomes, row = problem.explainer(model), problem.on_states(model.predict), problem.rows[0]
    limits = {"actionable": None, "max_changes": (1, None)[seed % 2]}
    keeping = brute_force.reaching(problem, row, outcomes([row])[0], outcomes, **limits)
    keeping = [result for result in keeping if result.actions]
    feature = problem.features[-1]
    for aim, sign in ("maximize", 1), ("minimize", -1):
        gains = [
            sign * (place(feature, result.state[feature.name]) - row[feature.name]) for result in keeping
        ]
        furthest = [result for result, gain in zip(keeping, gains, strict=True) if gain == max(gains) > 0]
        answer = explainer.semifactual(problem.record(row), **{aim: feature.name}, **limits)
        assert_cheapest(problem, row, answer, furthest)


@pytest.mark.seeds(8)
def test_the_costliest_change_that_keeps_a_label_that_nothing_flips(seed):
    problem = problem_for("costliest", seed, cost=("l1", "l2", "l0", "mad")[seed % 4])
    model = fitted(problem, LogisticRegression())
    model[-1].intercept_ += 100
    row, read = problem.rows[0], set(problem.explainer(model)._binder.bound_model.form.features)
    allowed = brute_force.interventions(problem, row, actionable=read, max_changes=2)
    allowed = [result for result in allowed if result.actions]
    answer = problem.explainer(model).semifactual(problem.record(row), max_changes=2)
    assert answer.status == ("optimal" if allowed else "infeasible"), f"{problem}\n{row}\n{answer}"
    if allowed:
        most = max(result.cost for result in allowed)
        assert most - checked(problem, row, answer, allowed).cost < Fraction(1, 10**5)
