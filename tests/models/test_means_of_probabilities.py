"""Calibration's default ensemble and soft votes of boosters, where each member has a score of its own."""

import pickle
from functools import cache, partial

import model_zoo as zoo
import numpy as np
import pytest
from exact_reading import assert_agrees, assert_cheapest, every_state, quietly, read_exactly
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import AdaBoostClassifier, VotingClassifier
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.preprocessing import TargetEncoder

import c3g
from c3g.models.class_scores import logit
from c3g.models.conversion import parsed
from c3g.models.digests import of_structure
from c3g.models.importers.dispatch import import_model
from c3g.models.targets import Lead
from c3g.solve.portfolio import solve
from c3g.solve.query import Query

sigmoid = partial(CalibratedClassifierCV, cv=2)
isotonic = partial(CalibratedClassifierCV, cv=3, method="isotonic")
VOTERS = [("x", zoo.xgb()), ("f", zoo.forest()), ("a", AdaBoostClassifier(n_estimators=5, random_state=0))]

# name: (an unfitted model, the kind of data, the task)
MODELS = {
    "default": (CalibratedClassifierCV(zoo.lgbm()), "category+missing", "words"),
    "own_encoders": (sigmoid(zoo.encoded(zoo.boosting(), TargetEncoder(cv=2))), "text", "binary"),
    "isotonic_xgboost": (isotonic(zoo.xgb()), "numbers", "binary"),
    "isotonic_forest": (isotonic(zoo.forest()), "numbers+missing", "words"),
    "threshold": (
        FixedThresholdClassifier(sigmoid(zoo.xgb()), threshold=0.7, pos_label=0),
        "numbers",
        "binary",
    ),
    "voting": (VotingClassifier(VOTERS, voting="soft", weights=[3, 1, 2]), "numbers", "words"),
}


@cache
def fitted(name):
    model, kind, task = MODELS[name]
    data, merit = zoo.loans(kind, rows=200)
    return quietly(model.fit, data, zoo.outcome(merit, task)), data


def refused_row(model, data):
    return data[model.predict(data) == 0].iloc[0]


@pytest.mark.parametrize("name", MODELS)
def test_it_is_read_exactly_and_its_answers_are_cheapest(name):
    model, data = fitted(name)
    assert_agrees(model, data)
    assert_cheapest(model, data, rows=1)


@pytest.mark.parametrize(("label", "by"), [(0, 0.5), (1, 1.0), (1, 30.0)])
def test_a_lead_counts_in_log_odds_from_the_threshold(label, by):
    model, data = fitted("threshold")
    row = data[model.predict(data) != label].iloc[0]
    states, costs = every_state(row, data)
    leads = (logit(model.predict_proba(states)[:, 1]) - logit(0.3)) * (2 * label - 1)
    bound = c3g.Explainer(model, data)._binder.bound_model
    query, state = Query.of(bound, Lead((label,), by=by)), row.to_numpy(float)
    found = solve(query, state)
    cost = query.apply(state, [found.actions]).cost[0] if found.found else np.inf
    assert found.proved and cost == pytest.approx(costs[leads >= by].min(initial=np.inf))


def test_the_values_that_why_holds_force_the_outcome():
    model, data = fitted("isotonic_xgboost")
    row = refused_row(model, data)
    held = c3g.Explainer(model, data).why(row).values
    states, _ = every_state(row, data)
    assert held and not model.predict(states.assign(**held)).any()


def test_principal_reasons_are_those_that_the_model_itself_gives():
    model, data = fitted("own_encoders")
    row = refused_row(model, data)
    ours, theirs = (
        c3g.Explainer(each, data).principal_reasons(row, 1) for each in (model, model.predict_proba)
    )
    assert [each.reason for each in ours] == [each.reason for each in theirs] != []
    assert [each.weight for each in ours] == pytest.approx([each.weight for each in theirs], rel=0.05)


def test_what_cannot_take_curves_declines():
    model, data = fitted("isotonic_xgboost")
    explainer, row = c3g.Explainer(model, data), refused_row(model, data)
    with pytest.raises(c3g.C3GError, match="cannot take a mean"):
        explainer.program(row)
    linear = zoo.logistic().fit(data, model.predict(data))
    answer = explainer.counterfactual(row, also=[(linear, 1)])
    state = answer.state.to_frame().T.infer_objects()
    assert model.predict(state)[0] == linear.predict(state)[0] == 1


def test_the_fingerprint_follows_each_calibration_and_the_threshold():
    model, data = pickle.loads(pickle.dumps(fitted("threshold")))
    prints = [of_structure(read_exactly(model, data), None)]
    model.estimator_.calibrated_classifiers_[1].calibrators[0].b_ += 0.1
    prints.append(of_structure(read_exactly(model, data), None))
    prints.append(of_structure(read_exactly(model.set_params(threshold=0.6), data), None))
    assert len(set(prints)) == 3


@pytest.mark.parametrize("name", ["isotonic_forest", "voting"])
@pytest.mark.parametrize("limit", [10, 100])
def test_past_the_limit_on_nodes_it_is_a_black_box(name, limit, monkeypatch):
    monkeypatch.setattr(parsed, "MAX_NODES", limit)
    assert "tree nodes together" in import_model(*fitted(name)).opaque_because
