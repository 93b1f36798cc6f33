"""Numbers so large that neighbouring floats are many steps apart, such as timestamps in nanoseconds."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import c3g
from c3g.arguments import Limits
from c3g.queries.regions import regions


@pytest.mark.parametrize("scale", [10**16, 1e25, -1e16 / 3])
def test_regions_and_leeway_end_and_are_valid(scale):
    random = np.random.default_rng(0)
    data = pd.DataFrame(
        {"time": random.integers(150, 170, 200) * scale, "visits": random.integers(0, 50, 200)}
    )
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(data, data.time > data.time.median())
    explainer, row = c3g.Explainer(model, data), data[~model.predict(data)].iloc[:1]

    assert "works" in str(explainer.counterfactual(row))
    batch = explainer._batch(row, True, Limits())
    values = regions(batch.query, batch.before, np.array([[data.time.max(), np.nan]]))[0]["time"]
    assert values.high == pytest.approx(data.time.max())
    assert model.predict(pd.concat([row.assign(time=values.low), row.assign(time=values.high)])).all()

    end = explainer.leeway(row)["time"].high
    assert end == pytest.approx(values.low, rel=1e-5)
    assert not model.predict(row.assign(time=end))[0]


def test_a_threshold_far_beyond_large_data_is_blamed_on_the_data():
    data = pd.DataFrame({"time": np.arange(10) * 2.0**58})
    tree = DecisionTreeClassifier().fit(data, data.time > 2.0**61)
    answer = c3g.Explainer(tree, data[:5]).counterfactual(data[:1])
    assert [each.kind for each in answer.blockers] == ["data"]
