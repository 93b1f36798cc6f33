"""polars and Arrow frames and NumPy arrays give the answers that a pandas frame gives."""

import pickle
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import c3g
from c3g.causal.frames import TableKind, to_pandas

pl, pa = pytest.importorskip("polars"), pytest.importorskip("pyarrow")

rng = np.random.default_rng(0)
CELLS = {
    "income": rng.integers(10, 90, 200),
    "debt": rng.integers(0, 300, 200) / 10,
    "job": rng.choice(["clerk", "cook", "nurse"], 200).tolist(),
}
X = pd.DataFrame(CELLS)
Y = (X.income - X.debt + 15 * (X.job == "nurse") > 40).to_numpy().astype(int)
TABLES = {"polars": pl.DataFrame(CELLS), "arrow": pa.table(CELLS)}
each_library = pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)


def pipeline():
    columns = make_column_transformer((OneHotEncoder(), ["job"]), (StandardScaler(), ["income", "debt"]))
    return make_pipeline(columns, LogisticRegression())


@pytest.fixture(scope="module")
def fitted():
    model = pipeline().fit(X, Y)
    return model, c3g.Explainer(model, X)


@pytest.mark.parametrize("table", [*TABLES.values(), X.to_numpy()], ids=[*TABLES, "array"])
def test_every_question_takes_them(fitted, table):
    model, usual = fitted
    explainer, rows = c3g.Explainer(model, table), table[:3]
    for question in ("counterfactual", "semifactual", "why", "leeway"):
        assert str(getattr(explainer, question)(table[:1])) == str(getattr(usual, question)(X[:1]))
    for question in ("counterfactuals", "semifactuals", "plans"):
        assert list(map(str, getattr(explainer, question)(rows))) == list(
            map(str, getattr(usual, question)(X[:3]))
        )
    assert set(explainer.counterfactuals(rows).status) == {"optimal"}
    assert explainer.principal_reasons(rows, 1).table.equals(usual.principal_reasons(X[:3], 1).table)
    assert explainer.notices(rows, 1).equals(usual.notices(X[:3], 1))
    assert explainer.verify(explainer.counterfactuals(rows).to_dict())
    assert str(explainer.audit("job", rows)) == str(usual.audit("job", X[:3]))
    assert explainer.evaluate(X[5:8], table[8:11]).equals(usual.evaluate(X[5:8], X[8:11].set_axis([5, 6, 7])))


@each_library
def test_learning_takes_them(table):
    labels = pl.Series(Y) if isinstance(table, pl.DataFrame) else pa.chunked_array([Y])
    learned = c3g.FoldSE().fit(table, labels)
    assert learned.rules_ == c3g.FoldSE().fit(X, Y).rules_
    assert (learned.predict(table) == learned.rules_.predict(table)).all()
    assert c3g.plausible_range(table, labels, 1) == c3g.plausible_range(X, Y, 1)
    assert str(c3g.suggest_rules(table, list(X))) == str(c3g.suggest_rules(X, list(X)))
    assert str(c3g.fit_equations(table, [("job", "debt")])) == str(c3g.fit_equations(X, [("job", "debt")]))
    assert c3g.retrain(learned, table, labels, n=1)[0].rules_ == c3g.retrain(learned, X, Y, n=1)[0].rules_


def test_a_column_of_targets_goes_by_position(fitted):
    model, explainer = fitted
    rows = X[::-1][:6]
    answers = explainer.counterfactuals(rows, pl.Series(1 - model.predict(rows)))
    assert (model.predict(answers.states) != model.predict(rows)).all()


def test_a_pipeline_that_needs_polars_gets_it():
    table = TABLES["polars"]
    net = FunctionTransformer(lambda rows: rows.select(pl.col("income") - pl.col("debt")))
    model = make_pipeline(net, DecisionTreeClassifier(max_depth=1)).fit(table, Y)
    for each in (model, *c3g.retrain(model, table, Y, n=1)):
        answer = c3g.Explainer(each, table).counterfactual(table[0], work_limit=0.05)
        assert each.predict(pl.DataFrame([dict(answer.state)])) != each.predict(table[0])


def test_a_pipeline_with_polars_output_is_read_exactly():
    table = TABLES["polars"].drop("job").cast(pl.Float32)
    model = make_pipeline(StandardScaler(), LogisticRegression()).set_output(transform="polars").fit(table, Y)
    answers = pickle.loads(pickle.dumps(c3g.Explainer(model, table))).counterfactuals(table[:5])
    assert set(answers.status) == {"optimal"}
    assert (model.predict(pl.from_pandas(answers.states)) != model.predict(table[:5])).all()


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
def test_a_null_among_categories_is_read_as_the_model_finds_it(dtype):
    table = TABLES["polars"].with_columns(pl.col("job").replace("nurse", None).cast(dtype))
    model = pipeline().fit(table, Y)
    answers = c3g.Explainer(model, table).counterfactuals(table[:9])
    assert set(answers.status) == {"optimal"}
    assert (model.predict(pl.from_pandas(answers.states)) != model.predict(table[:9])).all()


def test_lightgbm_keeps_its_pandas_categories():
    """It would abort the process on those of polars."""
    model = pytest.importorskip("lightgbm").LGBMClassifier(n_estimators=5, verbose=-1, n_jobs=1)
    table = TABLES["polars"].cast({"job": pl.Categorical})
    explainer = c3g.Explainer(model.fit(X.astype({"job": "category"}), Y), table)
    assert explainer.what_if(table[0], {"income": 89}).new_outcome == 1


def test_a_function_of_pandas_frames_still_gets_them():
    explainer = c3g.Explainer(
        lambda rows: rows.eval("income > 95"), TABLES["polars"], ranges={"income": (0, 99)}
    )
    assert explainer.counterfactual(X.iloc[0], work_limit=0.05).state["income"] == 96


def test_the_columns_of_an_array_are_numbered():
    array = X[["income", "debt"]].to_numpy()
    for model in (DecisionTreeClassifier(max_depth=1).fit(array, array[:, 0] > 50), lambda a: a[:, 0] > 50):
        explainer = c3g.Explainer(model, array, immutable="x1")
        answer = explainer.counterfactual(np.array([20.0, 3.0]), work_limit=0.05)
        assert dict(answer.state) == {"x0": 51, "x1": 3}
    with pytest.raises(c3g.C3GError, match="3 columns, where 2 are expected"):
        explainer.counterfactuals(np.zeros((2, 3)))


def test_a_record_array_has_its_own_names(fitted):
    records = X.to_records(index=False)
    assert str(c3g.Explainer(fitted[0], records).why(records[0])) == str(fitted[1].why(X.iloc[0]))


@pytest.mark.parametrize("convert", [lambda table: table, pl.DataFrame.to_arrow], ids=TABLES)
def test_the_model_gets_the_dtypes_and_missing_values_of_the_data(convert):
    table = convert(
        pl.DataFrame(
            [
                pl.Series("small", [1, None], pl.Int8),
                pl.Series("whole", [1, 2], pl.Int32),
                pl.Series("null", [0.5, None], pl.Float32),
                pl.Series("text", ["a", None]),
                pl.Series("truth", [True, None]),
                pl.Series("category", ["b", None], pl.Categorical),
                pl.Series("money", [Decimal("1.10"), None], pl.Decimal(10, 2)),
                pl.Series("day", [date(2024, 1, 3), None]),
            ]
        )
    )
    given = TableKind.of(table).feeding(lambda rows: rows)(to_pandas(table, "data"))
    assert type(given) is type(table)
    assert pl.DataFrame(given).schema == pl.DataFrame(table).schema
    assert pl.DataFrame(given).rows() == pl.DataFrame(table).rows()


def test_an_enum_keeps_its_order():
    sizes = to_pandas(pl.DataFrame([pl.Series("size", ["L", "S"], pl.Enum(["S", "M", "L"]))]), "data")["size"]
    assert sizes.dtype == pd.CategoricalDtype(["S", "M", "L"], ordered=True)


def test_a_lazy_frame_is_refused(fitted):
    with pytest.raises(c3g.C3GError, match="`collect`"):
        c3g.Explainer(fitted[0], TABLES["polars"].lazy())
