"""Which values a model with slopes needs set free to give a target, against trying every state."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import c3g
from c3g.arguments import Limits
from c3g.solve.budget import Budget
from c3g.solve.linear_reachability import LinearReachability

DATA = pd.DataFrame(list(product(range(5), repeat=3)), columns=["a", "b", "c"])


def with_slopes_only():
    return LogisticRegression().fit(DATA, DATA.a - DATA.b + DATA.c / 2 > 2)


def with_rules_on_two_features():
    imodels = pytest.importorskip("imodels")
    model = imodels.RuleFitRegressor(n_estimators=6, alpha=0.002, max_rules=None, random_state=0)
    model.fit(DATA, 5.0 * ((DATA.a > 2) & (DATA.b > 2)) + DATA.c / 2)
    return model


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("make", "target"), [(with_slopes_only, True), (with_rules_on_two_features, c3g.Between(4))]
)
def test_the_target_is_in_reach_if_some_state_has_it(make, target):
    model = make()
    batch = c3g.Explainer(model, DATA)._batch(DATA.iloc[[5]], target, Limits())
    query, row = batch.first_query, batch.before[0]
    assert query.model.form.slopes
    reachability, accepted = (
        LinearReachability(query.model, query.target),
        query.target.accepts(model.predict(DATA)),
    )
    for free in map(np.array, product([False, True], repeat=3)):
        expected = (accepted & (free | (DATA.to_numpy() == row)).all(axis=1)).any()
        assert reachability.can_reach(row, free, Budget())[0] == expected
