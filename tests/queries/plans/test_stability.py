"""The share of near neighbours that a model accepts."""

import numpy as np
import pandas as pd
import pytest

import c3g
from c3g.models.targets import Labels
from c3g.queries.plans.stability import stability

MODEL = c3g.RuleModel.parse('label("yes") :- x >= 500. otherwise("no").')


def measured(data, values):
    model, states = c3g.Explainer(MODEL, data)._binder.bind(pd.DataFrame({"x": values}))
    return stability(model, states, Labels(("yes",)))


def test_it_grows_with_the_distance_from_the_threshold():
    far_below, at, near, far_above = measured(pd.DataFrame({"x": range(1000)}), [100, 500, 580, 900])
    assert (far_below, far_above) == (0, 1)
    assert at == pytest.approx(0.5, abs=0.1)
    assert near == pytest.approx(0.84, abs=0.08)


def test_it_is_not_claimed_from_a_few_rows():
    assert np.isnan(measured(pd.DataFrame({"x": range(0, 1000, 100)}), [900])).all()
