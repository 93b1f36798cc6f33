"""Arithmetic at the sizes, and with the digits, at which a solver's tolerances begin to matter."""

import _thread
import runpy
import threading
from pathlib import Path

import highspy
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import c3g
from c3g.arguments import Limits
from c3g.solve.backend import Structure
from c3g.solve.budget import Budget
from c3g.solve.milp.backend import MilpBackend
from c3g.solve.query import UNKNOWN, Solution


def explainer(model, rules, **options):
    return c3g.Explainer(c3g.RuleModel.parse(model, otherwise="no"), rules=c3g.Rules.parse(rules), **options)


def by_milp(explainer, row, budget=None, incumbent=UNKNOWN):
    """The status, state and cost from this back end, whichever the portfolio would choose."""
    batch = explainer._batch(row.to_dict(), None, Limits())
    query, before = batch.first_query, batch.before
    (search,) = MilpBackend(Structure.of(query)).searches(query, before)
    solution = search(budget or Budget(), incumbent)
    done = query.apply(before, [solution.actions])
    return solution.status, done.after[0], done.cost[0]


@pytest.mark.parametrize("top", ["1e6", "1e9", "1e12"])
@pytest.mark.parametrize(
    ("goal", "rules", "expected"),
    [
        ("a + 2 * b > 723457", "", {"a": 5, "b": 361727}),
        ("a >= 60001", ":- a > 0.4 * b.", {"a": 60001, "b": 150003}),
        ("b >= 160001", "indirect(b). b += 0.3 * change(a).", {"a": 200007, "b": 160001}),
        ("a >= 60001", "constant_sum((a, b)).", {"a": 60001, "b": 40004}),
    ],
)
def test_the_answer_is_exact_to_the_step_however_long_the_range(top, goal, rules, expected):
    ex = explainer(f'label("yes") :- {goal}.', f"range((a; b), 0, {top}). {rules}")
    answer = ex.counterfactual({"a": 5, "b": 100_000})
    assert (answer.status, answer.state.to_dict()) == ("optimal", expected)


@pytest.mark.filterwarnings("ignore:overflow")
def test_a_threshold_more_steps_away_than_a_float_can_count():
    rules = "range((a; b; c), 0, 1000). step((a; b; c), 0.1). c += change(a)."
    ex = explainer('label("yes") :- a < 1e308, c > -1e308, a + b > 30.', rules, weights={"b": 2})
    assert ex.counterfactual({"a": 5, "b": 5, "c": 5}).state.to_dict() == {"a": 25.1, "b": 5, "c": 25.1}


def test_no_whole_numbers_lie_strictly_between_neighbours():
    ex = explainer('label("yes") :- a > b, a < b + 1.', "range((a; b), 0, 1000000).")
    assert ex.counterfactual({"a": 5, "b": 70}).status == "infeasible"


@pytest.mark.parametrize(
    ("goal", "rules", "row", "expected"),
    [
        ("a > b", "", (0.1234567891, 0.1234567891), (0.123457, 0.1234567891)),
        ("a = 3 * b, a > 0.6", "", (0.1234567891, 0.2234567891), (0.600003, 0.200001)),
        ("a > 0.5", ":- change(b) <= change(a).", (0.1234567891, 0.31415926535), (0.500001, 0.690704)),
    ],
)
def test_rows_between_fine_steps(goal, rules, row, expected):
    ex = explainer(f'label("yes") :- {goal}.', f"range((a; b), 0, 1). step((a; b), 0.000001). {rules}")
    answer = ex.counterfactual(dict(zip("ab", row, strict=True)))
    assert (answer.status, tuple(answer.state)) == ("optimal", expected)


@pytest.mark.seeds(12)
def test_against_every_pair_of_values_on_a_long_grid(seed):
    rng = np.random.default_rng(seed)
    slope, mix, floor, cap = rng.integers(1, 100), rng.integers(-99, 100), *rng.integers(300, 900, 2)
    row = dict(zip("abc", rng.integers(0, 200, 3).tolist(), strict=True))
    cost = ("l1", "l2")[seed % 2]
    answer = explainer(
        f'label("yes") :- c + {mix / 100} * b > {floor}.',
        f"range((a; b; c), 0, 1000). indirect(c). c += {slope / 100} * change(a). :- a - 1.7 * b >= {cap}.",
        cost=cost,
    ).counterfactual(row, "yes")

    a, b = np.ogrid[:1001, :1001]
    shift = slope * (a - row["a"])
    c = row["c"] + np.sign(shift) * ((np.abs(shift) + 50) // 100)
    valid = (100 * c + mix * b > 100 * floor) & (10 * a - 17 * b < 10 * cap) & (c >= 0) & (c <= 1000)
    power = 2 if cost == "l2" else 1
    costs = (np.abs(a - row["a"]) / 1000) ** power + (np.abs(b - row["b"]) / 1000) ** power
    assert answer.status == ("optimal" if valid.any() else "infeasible")
    if valid.any():
        assert valid[int(answer.state["a"]), int(answer.state["b"])]
        assert answer.cost == pytest.approx(costs[valid].min(), abs=1e-5)


@pytest.fixture(scope="module")
def cancer():
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    return make_pipeline(StandardScaler(), LogisticRegression()).fit(X, y), X


def test_a_logistic_regression_moves_its_steepest_features(cancer):
    model, X = cancer
    explainer, gains = c3g.Explainer(model, X), model[-1].coef_[0] / model[0].scale_ * (X.max() - X.min())
    for place in range(3):
        row, need, least = X.iloc[place], -model.decision_function(X.iloc[[place]])[0], 0.0
        for name in gains.abs().sort_values(ascending=False).index:  # the optimum, were there no steps
            room = abs((X[name].max() if gains[name] > 0 else X[name].min()) - row[name]) / np.ptp(X[name])
            moved = min(room, need / abs(gains[name]))
            need, least = need - moved * abs(gains[name]), least + moved
        answer = explainer.counterfactual(row)
        assert answer.status == "optimal"
        assert least - 1e-9 <= answer.cost <= least + 1e-3


def test_without_time_nothing_is_claimed(cancer):
    model, X = cancer
    answer = c3g.Explainer(model, X).counterfactual(X.iloc[0], time_limit=1e-6)
    assert (answer.status, answer.state, answer.lower_bound) == ("unknown", None, 0)


@pytest.fixture
def released():
    event = threading.Event()
    yield event
    event.set()


def test_a_solver_that_overruns_is_left_behind_and_its_answer_kept(monkeypatch, released):
    run, returned = highspy.Highs.run, []
    monkeypatch.setattr(
        highspy.Highs, "run", lambda solver: returned.append((run(solver), released.wait(60)))
    )
    rules = "range((a; b; c), 0, 100000). :- 3 * a > 7 * b + 11 * c."
    ex = explainer('label("yes") :- 13 * a + 5 * b - c > 723457.', rules)
    answer = ex.counterfactual({"a": 5, "b": 70, "c": 9}, time_limit=1)
    assert not returned
    assert answer.status in ("feasible", "optimal")


def test_ctrl_c_does_not_wait_for_the_solver(cancer, monkeypatch, released):
    model, X = cancer
    returned = []
    monkeypatch.setattr(
        highspy.Highs, "run", lambda solver: returned.append((_thread.interrupt_main(), released.wait(60)))
    )
    with pytest.raises(KeyboardInterrupt):
        c3g.Explainer(model, X).counterfactual(X.iloc[0], time_limit=100)
    assert not returned


def test_a_score_of_exactly_zero_is_the_first_class():
    data = pd.DataFrame({"a": [0, 100], "b": [0, 100]})
    model = LogisticRegression().fit(data, [0, 1])
    model.coef_, model.intercept_ = np.array([[2.0, 1.0]]), np.array([-60.0])
    explainer = c3g.Explainer(model, data, weights={"b": 0.6})
    up, down = (explainer.counterfactual({"a": a, "b": 10}) for a in (5, 40))
    assert (up.status, up.state.to_dict()) == ("optimal", {"a": 25, "b": 11})
    assert (down.status, down.state.to_dict()) == ("optimal", {"a": 25, "b": 10})


@pytest.mark.parametrize("ends", [{"at_least": 0.6}, {"at_most": 0.001}])
def test_a_probability_among_three_classes_on_fine_steps(ends):
    X, y = load_iris(return_X_y=True, as_frame=True)
    X = X.iloc[:, 2:].set_axis(["length", "width"], axis=1)
    model, target = LogisticRegression().fit(X, y), c3g.Probability(1, **ends)
    rules = c3g.Rules.parse("step((length; width), 0.01).")
    answer = c3g.Explainer(model, X, rules=rules).counterfactual(
        X.iloc[0 if "at_least" in ends else 120], target
    )
    grid = pd.MultiIndex.from_product([np.arange(100, 691) / 100, np.arange(10, 251) / 100], names=X.columns)
    grid = grid.to_frame(index=False)
    costs = ((grid - answer.original).abs() / (X.max() - X.min())).sum(axis=1)
    assert answer.status == "optimal"
    assert answer.cost == pytest.approx(
        costs[target.accepts(model.predict_proba(grid)[:, 1])].min(), abs=1e-5
    )


@pytest.mark.parametrize("cost", ["l0", "l1"])
def test_shares_keep_their_sum_under_a_forest(cost):
    shares = pd.DataFrame(np.random.default_rng(0).dirichlet(np.ones(8), 60)).add_prefix("s")
    model = RandomForestClassifier(5, random_state=0).fit(shares, shares.s0 + shares.s1 > 0.25)
    rules = c3g.Rules.parse(f"constant_sum(({', '.join(shares)})).")
    row = shares[~model.predict(shares)].iloc[0]
    status, state, paid = by_milp(c3g.Explainer(model, shares, rules=rules, cost=cost), row)
    assert status == "optimal"
    assert state.sum() == pytest.approx(1, abs=1e-6)
    assert model.predict(pd.DataFrame([state], columns=shares.columns))[0]
    assert paid > c3g.Explainer(model, shares, cost=cost).counterfactual(row).cost


def test_the_causal_answer_of_the_example_is_cheaper():
    example = runpy.run_path(Path(__file__).parents[2] / "examples" / "income_and_savings.py")
    independent, causal = example["main"]()
    assert independent.status == causal.status == "optimal"
    assert causal.cost < independent.cost
    change = causal.state - causal.original
    assert change["savings"] == pytest.approx(0.3 * change["income"], abs=5)


@pytest.mark.parametrize("target", [1, c3g.Probability(1, at_least=0.7)])
def test_a_category_with_thousands_of_levels(target):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"town": [f"t{n}" for n in range(5000)] * 2, "income": rng.integers(0, 100, 10_000)})
    y = X.income / 100 + np.tile(rng.normal(size=5000), 2) > 1
    columns = make_column_transformer((OneHotEncoder(), ["town"]), remainder=StandardScaler())
    model = make_pipeline(columns, LogisticRegression(C=10, max_iter=500)).fit(X, y.astype(int))
    row = X.iloc[model.decision_function(X).argmin()]
    answer = c3g.Explainer(model, X).counterfactual(row, target, work_limit=1)
    assert (answer.status, answer.cost) == ("optimal", 1)


def test_a_large_forest_is_proved_from_an_incumbent():
    X = pd.DataFrame(np.random.default_rng(0).integers(0, 100, (2000, 4)), columns=list("abcd"))
    model = RandomForestClassifier(40, max_depth=6, random_state=0).fit(X, X.sum(axis=1) > 200)
    explainer, row = c3g.Explainer(model, X), pd.Series(dict.fromkeys("abcd", 45))
    cheapest = explainer.counterfactual(row)
    status, _, cost = by_milp(explainer, row, incumbent=Solution("feasible", {0: 90.0, 1: 90.0, 2: 90.0}))
    assert (status, cost) == (cheapest.status, pytest.approx(cheapest.cost))


def test_a_score_that_no_action_moves():
    X = pd.DataFrame({"a": [0, 1, 0, 1], "b": [0, 0, 1, 1]})
    model = DecisionTreeClassifier().fit(X, X.a)
    assert by_milp(c3g.Explainer(model, X, immutable="a"), X.iloc[0])[0] == "infeasible"
