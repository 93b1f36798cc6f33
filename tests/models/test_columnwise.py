"""The quick way through a ColumnTransformer against the pipeline's public methods."""

import model_zoo as zoo
import numpy as np
import pytest
from sklearn.compose import ColumnTransformer, make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler, TargetEncoder

from c3g import C3GError
from c3g.models.importers.dispatch import import_model
from c3g.models.layout import dense
from c3g.models.pipelines.tracing import unwrap

PIPELINES = ["logistic_three", "ridge", "poisson", "linear_svm", "linear_svc", "scorecard", "search"]
PIPELINES += [name for name in zoo.EXACT if name.startswith("pipeline") and name != "pipeline_sparse"]
ODD = [("job", "unheard of"), ("job", np.nan), ("debt", np.nan), ("debt", np.inf), ("income", 2.5)]
pytestmark = pytest.mark.filterwarnings("ignore")


def assert_as_the_model(model, predictor, rows):
    try:
        expected = model.predict(rows)
    except (ValueError, TypeError):
        with pytest.raises(C3GError, match="refuses"):
            predictor.predict(rows)
        return
    assert predictor.predict(rows).tolist() == pytest.approx(expected.tolist(), abs=1e-12)
    if predictor.gives_probabilities:
        np.testing.assert_allclose(predictor.probabilities(rows), model.predict_proba(rows), atol=1e-7)


@pytest.mark.parametrize("name", PIPELINES)
def test_a_few_rows_get_the_very_matrix_without_a_call_of_the_whole(name, monkeypatch):
    model, data = zoo.fitted(name)
    predictor = import_model(model, data).predictor
    rows = data.dropna(subset="job").groupby(zoo.TEXTS).head(4)
    expected = dense(unwrap(model)[0].transform(rows))
    np.testing.assert_array_equal(predictor.columnwise.transform(predictor.layout.arrays(rows)), expected)
    outcomes = model.predict(rows).tolist()
    monkeypatch.setattr(ColumnTransformer, "transform", None)
    assert [predictor.predict(rows[i : i + 1])[0] for i in range(len(rows))] == pytest.approx(outcomes)


@pytest.mark.parametrize("name", PIPELINES)
def test_odd_values_are_taken_or_refused_as_by_the_model(name):
    model, data = zoo.fitted(name)
    predictor = import_model(model, data).predictor
    for column, value in ODD:
        rows = data.dropna().head(2)
        rows[column] = [rows[column].iloc[0], value]
        assert_as_the_model(model, predictor, rows)


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize(
    ("parts", "options"),
    [
        ([(OneHotEncoder(), [4, 1]), ("drop", [3])], {"remainder": "passthrough"}),
        ([(OneHotEncoder(), [1]), (StandardScaler(), [2, 0]), (OrdinalEncoder(), [3, 1])], {}),
        ([(TargetEncoder(), [1, 3])], {}),
        ([(StandardScaler(), [0]), ("passthrough", [2, 0])], {}),
        ([(OneHotEncoder(), [1]), (StandardScaler(), [0])], {"transformer_weights": {"standardscaler": 3}}),
    ],
)
def test_columns_that_are_dropped_reordered_weighted_or_read_twice(parts, options, named):
    data, merit = zoo.loans("text")
    given = data if named else data.to_numpy(object)
    model = make_pipeline(make_column_transformer(*parts).set_params(**options), zoo.logistic())
    predictor = import_model(model.fit(given, merit > 1), data).predictor
    np.testing.assert_allclose(
        predictor.probabilities(data[:20]), model.predict_proba(given[:20]), atol=1e-12
    )
