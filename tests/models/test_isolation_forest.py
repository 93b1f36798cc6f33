"""An IsolationForest is read exactly. tests/solve/test_conformance.py has its answers against brute force."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import IsolationForest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import c3g
from c3g.language.evaluate import Truth
from c3g.language.formulas import Compare, walk
from c3g.models.importers.dispatch import import_model
from c3g.models.scoring import scores

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.normal(size=(300, 4)) * [1, 10, 1000, 0.01], columns=list("abcd"))


def beside_thresholds(form):
    """For each split, a row of the data on its threshold, and one on the next float."""
    tests = [test for test in walk(form.splits) if isinstance(test, Compare) and np.isfinite(test.value)]
    rows = X.sample(2 * len(tests), replace=True, random_state=0).to_numpy().copy()
    for place, test in enumerate(tests):
        rows[2 * place : 2 * place + 2, X.columns.get_loc(test.feature)] = (
            test.value,
            np.nextafter(test.value, np.inf),
        )
    return pd.DataFrame(rows, columns=X.columns)


@pytest.mark.parametrize("scaled", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"max_features": 2},
        {"contamination": 0.2, "bootstrap": True},
        {"max_samples": 3},
        {"max_samples": 1.0},
    ],
    ids=str,
)
def test_scores_are_the_models_own_on_both_sides_of_every_threshold(options, scaled):
    forest = IsolationForest(n_estimators=8, random_state=0, **options)
    model = (make_pipeline(StandardScaler(), forest) if scaled else forest).fit(X)
    form = import_model(model, X).form
    rows = beside_thresholds(form)
    ours = scores(form, Truth(len(rows), {name: rows[name].to_numpy() for name in rows}))[:, 0]
    # The score is in path lengths, of which the model's is a power.
    theirs = form.intercept[0] * (1 - np.log2(-model.score_samples(rows)) / np.log2(-forest.offset_))
    assert ours == pytest.approx(theirs, abs=1e-9)
    clear = np.abs(ours) > form.noise
    assert (np.where(ours > 0, 1, -1) == model.predict(rows))[clear].all()


def test_a_row_exactly_on_the_offset_is_an_inlier():
    data = X.head(101)
    model = IsolationForest(n_estimators=5, contamination=0.2, random_state=0).fit(data)
    (on_it,) = np.flatnonzero(model.decision_function(data) == 0)
    assert c3g.Explainer(model, data).counterfactual(data.iloc[on_it], 1).status == "already"


def test_outliers_are_made_inliers_with_categories_and_missing_values():
    data = X.round(2).assign(job=RANDOM.choice(list("pqr"), 300, p=[0.8, 0.15, 0.05]), a=X.a.where(X.a > -1))
    columns = make_column_transformer((OneHotEncoder(), ["job"]), remainder="passthrough", sparse_threshold=0)
    model = make_pipeline(columns, IsolationForest(n_estimators=10, contamination=0.05, random_state=0)).fit(
        data
    )
    answers = c3g.Explainer(model, data).counterfactuals(data[model.predict(data) == -1], 1)
    assert set(answers.status) == {"optimal"}
    assert (model.predict(answers.states) == 1).all()
