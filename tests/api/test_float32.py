"""Models that compute in float32, and rules about float32 columns."""

import model_zoo as zoo
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from wittgenstein import RIPPER

import c3g
from c3g.causal.dtypes import as_decimals


def whole_numbers(dtypes="float32"):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(0, 30, (600, 3)), columns=list("abc"))
    return X.astype(dtypes), (X.a + X.b - X.c + rng.normal(0, 3, 600) > 20).astype(int)


def scaled_xgboost(dtypes="float32"):
    X, y = whole_numbers(dtypes)
    return make_pipeline(StandardScaler(), zoo.xgb(n_estimators=20)).fit(X, y), X


def least_costs(model, rows):
    grid = pd.DataFrame(np.indices((30, 30, 30)).reshape(3, -1).T, columns=list("abc"))
    accepted = grid[model.predict(grid.astype(rows.dtypes)) == 1].to_numpy()
    return [np.abs(accepted - row).sum(axis=1).min() / 29 for row in rows.to_numpy(float)]


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_a_short_float_is_read_as_the_decimal_that_it_prints_as(dtype):
    rng = np.random.default_rng(0)
    numbers = np.append(
        rng.normal(size=2000) * 10 ** rng.uniform(-3, 2, 2000), [0.3, -0.7, 0, np.nan]
    ).astype(dtype)
    np.testing.assert_array_equal(as_decimals(numbers).astype(dtype), numbers)
    np.testing.assert_array_equal(as_decimals(numbers)[-4:], [0.3, -0.7, 0, np.nan])
    assert np.mean(as_decimals(numbers) == numbers.astype(str).astype(float)) > 0.99


@pytest.mark.parametrize("rows_dtype", ["float32", "float64", "int8", "Float32"])
def test_a_scaler_that_keeps_float32(rows_dtype):
    model, X = scaled_xgboost()
    rows = X.head(60).astype(rows_dtype)
    rows = rows[model.predict(rows) == 0]
    answers = c3g.Explainer(model, X).counterfactuals(rows)
    assert set(answers.status) == {"optimal"}
    assert answers.states.dtypes.equals(rows.dtypes)
    assert model.predict(answers.states).all()
    assert answers.cost.tolist() == pytest.approx(least_costs(model, rows))


@pytest.mark.parametrize("data_dtype", ["float32", "float64", None])
def test_a_float32_series_gives_a_float32_state(data_dtype):
    model, X = scaled_xgboost()
    explainer = c3g.Explainer(model, data_dtype and X.astype(data_dtype), ranges=dict.fromkeys(X, (0, 29)))
    rows = X[model.predict(X) == 0].head(12)
    answers = [explainer.counterfactual(row) for _, row in rows.iterrows()]
    assert [answer.cost for answer in answers] == pytest.approx(least_costs(model, rows))
    for answer in [*answers, *explainer.counterfactuals(rows)]:
        assert (answer.status, answer.state.dtype) == ("optimal", np.float32)
        assert model.predict(answer.state.to_frame().T).all()


def test_cells_keep_their_numpy_types_beside_text():
    model, X = scaled_xgboost({"a": "float32", "b": "int8", "c": "uint16"})
    row = X[model.predict(X) == 0].astype(int).iloc[0].to_dict()
    state = c3g.Explainer(model, X).counterfactual({**row, "name": "Ann"}).state
    assert list(map(type, state)) == [np.float32, np.int8, np.uint16, str]


@pytest.mark.parametrize(("beside_floats", "widened"), [(True, "float32"), (False, "float64")])
def test_widening_a_column_leaves_the_arithmetic_as_it_is(beside_floats, widened):
    X, y = whole_numbers({"a": "int8", "b": "float32", "c": "float32"})
    groups = [list("abc")] if beside_floats else [["a"], ["b", "c"]]
    scalers = make_column_transformer(*((StandardScaler(), group) for group in groups))
    model = make_pipeline(scalers, zoo.xgb(n_estimators=20)).fit(X, y)
    rows = X[model.predict(X) == 0].head(40)
    answers = c3g.Explainer(model, X, rules=c3g.Rules.parse("step(a, 0.7).")).counterfactuals(rows)
    assert set(answers.status) == {"optimal"}
    assert answers.states.dtypes.tolist() == [widened, "float32", "float32"]
    assert model.predict(answers.states).all()


@pytest.mark.parametrize("row", [{"a": 0, "b": 0.3}, {"a": 0, "b": np.float32(0.3)}])
def test_a_constraint_compares_as_pandas_does(row):
    X = pd.DataFrame({"a": [0, 9], "b": [0.1, 0.9]}, dtype="float32")
    model = c3g.RuleModel.parse('label("yes") :- a >= 5, b <= 0.3.', otherwise="no")
    explainer = c3g.Explainer(model, X, rules=c3g.Rules.parse(":- b > 0.3."))
    for answer in (
        explainer.counterfactual(row),
        explainer.counterfactuals(pd.DataFrame([row], dtype="float32"))[0],
    ):
        assert (answer.status, answer.changes.feature.tolist(), answer.exceptions) == ("optimal", ["a"], [])


@pytest.mark.parametrize("op", ["<", "<=", "=", ">", ">="])
@pytest.mark.parametrize("value", [0.3, 0.7, float(np.float32(0.7)), 300000, 16777217])
def test_a_rule_model_compares_as_pandas_does_at_any_step(op, value):
    model = c3g.RuleModel.parse(f"label(1) :- x {op} {value}.", otherwise=0)
    stored = np.float32(value)
    X = pd.DataFrame(
        {"x": [np.nextafter(stored, -np.inf), stored, np.nextafter(stored, np.inf), 0, 2e7]}, dtype="float32"
    )
    expected = X.eval(f"x {op.replace('=', '==') if op == '=' else op} @value", engine="python")
    assert model.predict(X).tolist() == expected.astype(int).tolist()
    answers = c3g.Explainer(model, X, rules=c3g.Rules.parse("step(x, 0.01).")).counterfactuals(X)
    assert (set(answers.status), answers.states.x.dtype) == ({"optimal"}, np.float32)
    assert (model.predict(answers.states) != expected).all()


def test_a_column_in_a_sum_is_widened_for_an_answer_that_it_cannot_hold():
    model = c3g.RuleModel.parse("label(1) :- x + y > 300000.3.", otherwise=0)
    X = pd.DataFrame({"x": [0.01, 400000], "y": [0.3, 0.7]}, dtype="float32")
    explainer = c3g.Explainer(model, X, immutable="y", rules=c3g.Rules.parse("step(x, 0.01)."))
    assert explainer.counterfactuals(X.head(1)).states.x.tolist() == [300000.01]
    answer = explainer.counterfactual(X.iloc[0])
    assert (answer.status, answer.state["x"]) == ("optimal", 300000.01)


@pytest.mark.parametrize("scale", [1, 3])
@pytest.mark.parametrize("scaler", [StandardScaler(), "passthrough"])
def test_a_linear_model_in_float32_keeps_its_proofs(scaler, scale):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(50, 10, (500, 8)).round(1), columns=list("abcdefgh"), dtype="float32")
    model = make_pipeline(scaler, zoo.logistic(max_iter=2000)).fit(
        X, X.sum(axis=1) + rng.normal(0, 9, 500) > 420
    )
    rows = X.head(10).assign(a=X.a.head(10) / scale, b=X.b.head(10) * scale, c=X.c.head(10) * -scale)
    answers = c3g.Explainer(model, X).counterfactuals(rows)
    assert set(answers.status) == {"optimal"}
    assert (model.predict(answers.states) != model.predict(rows)).all()


def test_the_noise_of_a_float32_regression_covers_rows_far_from_the_data():
    X, _ = whole_numbers()
    model = make_pipeline(StandardScaler(), LinearRegression()).fit(X, X.a / 3 - X.b / 3 + X.c / 7)
    rows = X.head(20).assign(a=X.a.head(20) + 1e6, b=X.b.head(20) + 1e6)
    answers = c3g.Explainer(model, X, immutable=["a", "b"]).counterfactuals(rows, c3g.Between(lo=3))
    assert set(answers.status) <= {"optimal", "already", "infeasible"}
    assert (model.predict(answers.states[answers.status == "optimal"]) >= 3).all()


@pytest.mark.seeds(12)
def test_the_noise_covers_float32_arithmetic_all_over_the_span(seed):
    rng = np.random.default_rng(seed)
    width, centre = rng.choice([1, 2, 5, 20, 60]), rng.choice([0, 50, 2000])
    draw = rng.normal if seed % 2 else rng.lognormal
    X = pd.DataFrame(
        centre + draw(size=(500, width)) * 10 ** rng.uniform(0, 3, width), dtype="float32"
    ).add_prefix("x")
    merit = ((X - X.mean()) / X.std()) @ rng.normal(size=width)
    model = make_pipeline(StandardScaler() if seed % 3 else "passthrough", zoo.logistic()).fit(X, merit > 0)
    bound = c3g.Explainer(model, X)._binder.bound_model
    states = np.vstack(
        [as_decimals(X.to_numpy().ravel()).reshape(X.shape), rng.uniform(X.min(), X.max(), (5000, width))]
    )
    errors = np.abs(bound.scores(states)[:, 0] - model.decision_function(bound.frame(states)))
    assert errors.max() <= bound.form.noise


def test_a_float32_model_of_continuous_columns_keeps_its_proofs():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(2000, 20)), dtype="float32").add_prefix("x")
    model = make_pipeline(StandardScaler(), zoo.logistic()).fit(X, X.sum(axis=1) + rng.normal(size=2000) > 0)
    answers = c3g.Explainer(model, X).counterfactuals(X.head(5))
    assert set(answers.status) == {"optimal"}
    assert (model.predict(answers.states) != model.predict(X.head(5))).all()


def test_an_outlier_costs_a_float32_linear_model_no_proof():
    X, y = whole_numbers()
    model, with_typo = make_pipeline(StandardScaler(), zoo.logistic()).fit(X, y), X.copy()
    with_typo.loc[0, "c"] = 1e9
    rows = with_typo[model.predict(with_typo) == 0].head(6)
    answers = c3g.Explainer(model, with_typo).counterfactuals(rows)
    assert set(answers.status) == {"optimal"}
    assert model.predict(answers.states).all()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("bins", [4, 20], ids=["binned", "equalities"])
@pytest.mark.parametrize("fitted_on", ["float32", "float64"])
@pytest.mark.parametrize("asked_in", ["float32", "float64", "Float32"])
def test_ripper_on_decimals(bins, fitted_on, asked_in):
    X = pd.DataFrame({"x": np.tile(np.arange(11) / 10, 30)})
    model = RIPPER(random_state=0, n_discretize_bins=bins)
    model.fit(X.astype(fitted_on), X.x.between(0.3, 0.5).to_numpy(int), pos_class=1)
    rows = X.head(11).astype(asked_in)
    outcomes = np.array(model.predict(rows))
    least = [(X.x[:11][outcomes != own] - x).abs().min() for x, own in zip(X.x, outcomes, strict=False)]
    answers = c3g.Explainer(model, X).counterfactuals(rows)
    assert set(answers.status) == {"optimal"}
    assert answers.cost.tolist() == pytest.approx(least)
