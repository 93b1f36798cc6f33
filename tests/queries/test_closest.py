"""How close an unreachable Between or Probability can come, against trying every state."""

import json
import pickle
import random
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingRegressor, RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression

import c3g

GRID = pd.DataFrame(product(range(8), repeat=3), columns=["a", "b", "c"])
SCORE = 3 * GRID.a - 2 * GRID.b + GRID.a * GRID.c
RULES = c3g.Rules.parse("immutable(c). :- change(a) > 3.")


def allowed_states(row):
    return GRID[(GRID.c == row.c) & (GRID.a - row.a <= 3)]


@pytest.mark.seeds(3)
@pytest.mark.parametrize(
    "model", [LinearRegression(), GradientBoostingRegressor(n_estimators=10, random_state=0)]
)
def test_the_closest_prediction_is_the_best_of_all_allowed_states(seed, model):
    explainer = c3g.Explainer(model.fit(GRID, SCORE), GRID, rules=RULES)
    row = GRID.iloc[random.Random(seed).randrange(len(GRID))]
    reachable = np.unique(model.predict(allowed_states(row)).round(9))
    below, above = reachable[len(reachable) // 2 - 1 :][:2]
    gap = c3g.Between(below + 0.2 * (above - below), below + 0.3 * (above - below))
    for target, best in [
        (c3g.Between(1e12), reachable[-1]),
        (c3g.Between(hi=-200), reachable[0]),
        (gap, below),
    ]:
        answer = explainer.counterfactual(row, target)
        closest = answer.blockers.closest
        assert (answer.status, closest.proved) == ("infeasible", True)
        assert closest.outcome == pytest.approx(best, rel=1e-4, abs=1e-4)
        state = {**row, **{change.feature: change.after for change in closest.changes}}
        assert model.predict(pd.DataFrame([state]))[0] == pytest.approx(closest.outcome)


@pytest.mark.parametrize(
    "model", [LogisticRegression(C=1e-3), RandomForestClassifier(7, max_depth=3, random_state=0)]
)
def test_the_closest_probability_is_printed_and_stored(model):
    explainer, row = c3g.Explainer(model.fit(GRID, SCORE > 25), GRID, rules=RULES), GRID.iloc[58]
    answer = pickle.loads(pickle.dumps(explainer.counterfactual(row, c3g.Probability(True, 0.95))))
    best = model.predict_proba(allowed_states(row))[:, 1].max()
    assert f"The closest that can be reached is {best:.4g} (proved)" in str(answer)
    stored = json.loads(json.dumps(answer.to_dict()))["blockers"]["closest"]
    assert (stored["outcome"], stored["proved"]) == (pytest.approx(best), True)


def test_a_black_box_gets_the_closest_found_and_no_proof():
    explainer = c3g.Explainer(lambda frame: frame.a / 10, GRID)
    answer = explainer.counterfactual(GRID.iloc[0], c3g.Between(0.9))
    assert (answer.status, answer.blockers.cause, answer.blockers.closest.proved) == ("unknown", None, False)
    assert "The closest that was found is 0.7 (there may be a closer one), with a at 7." in str(answer)


def test_a_row_that_is_as_close_as_it_can_be_is_told_so():
    explainer = c3g.Explainer(LinearRegression().fit(GRID, SCORE), GRID, immutable=["a", "b", "c"])
    assert "No allowed change comes closer (proved)." in str(
        explainer.counterfactual(GRID.iloc[9], c3g.Between(99))
    )


def test_a_row_with_no_admissible_state_has_no_closest():
    rules = c3g.Rules.parse("immutable(a). :- a < 1.")
    explainer = c3g.Explainer(LinearRegression().fit(GRID, SCORE), GRID, rules=rules)
    assert explainer.counterfactual(GRID.iloc[0], c3g.Between(99)).blockers.closest is None
