"""Checks c3g's reading of a model against the model's own word. The data is that of `model_zoo.loans`."""

import warnings
from itertools import product

import numpy as np
import pandas as pd
import pytest

import c3g
from c3g.language.evaluate import Truth
from c3g.language.formulas import Compare, walk
from c3g.models import scoring
from c3g.models.importers.dispatch import import_model


def quietly(function, *arguments, **keywords):
    with warnings.catch_warnings(action="ignore"):
        return function(*arguments, **keywords)


def read_exactly(model, data):
    imported = import_model(model, data)
    assert imported.opaque_because == ""
    return imported


def at_the_edges(form, data):
    """The data, and some of its rows with one number on each side of each cut, in the column's own float."""
    frames, cuts = [data], {}
    for test in walk(form.splits):
        if isinstance(test, Compare) and test.op == ">":
            cuts.setdefault(test.feature, set()).add(test.value)
    for name, own in cuts.items():
        near = np.array(sorted(own)).astype(np.float32 if data[name].dtype == np.float32 else float)
        values = np.concatenate([np.nextafter(near, -np.inf), near, np.nextafter(near, np.inf)])
        values = np.repeat(values[(values >= data[name].min()) & (values <= data[name].max())], 4)
        frames.append(data.sample(len(values), replace=True, random_state=0).assign(**{name: values}))
    return frames


def assert_agrees(model, data, odd=()):
    """In float64 and float32, on both sides of every cut, and with each `odd` (column, value) in turn."""
    numbers = [name for name in data if data[name].dtype.kind in "if"]
    for dtype in float, np.float32:
        typed = data.astype(dict.fromkeys(numbers, dtype))
        imported = read_exactly(model, typed)
        frames = at_the_edges(imported.form, typed)
        for name, value in odd:
            cells = pd.Series([value] * 20, dtype=dtype if name in numbers else typed[name].dtype)
            frames.append(typed.head(20).assign(**{name: cells}))
        _assert_agrees_on(model, imported, pd.concat(frames, ignore_index=True))


def _assert_agrees_on(model, imported, frame):
    form, predict = imported.form, getattr(model, "predict", model)
    columns = {
        name: frame[name].to_numpy(float if frame[name].dtype.kind == "f" else object) for name in frame
    }
    scores = scoring.scores(form, Truth(len(frame), columns))
    ours, theirs = scoring.predictions(form, scores, imported.regressor), quietly(predict, frame)
    if imported.regressor:
        np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-5)
        return
    clear = ~scoring.nearly_tied(form, scores, form.noise)
    assert clear.mean() > 0.7
    np.testing.assert_array_equal(np.array(imported.classes)[ours][clear], theirs[clear])
    if form.link is not None:
        chances = quietly(model.predict_proba, frame)
        np.testing.assert_allclose(scoring.probabilities(form, scores), chances, atol=1e-4)


def every_state(row, data, codes=()):
    """With its cost. A missing value or a special code stays as it is, and nothing becomes one."""
    values, cost = [], 0
    for name in data:
        own = sorted(set(data[name].dropna()) - set(codes))
        values.append([row[name]] if pd.isna(row[name]) or row[name] in codes else own)
    states = pd.DataFrame(product(*values), columns=data.columns).astype(data.dtypes)
    for name, own in zip(data, values, strict=True):
        if len(own) > 1 and data[name].dtype.kind in "if":
            cost += abs(states[name] - row[name]) / (own[-1] - own[0])
        elif len(own) > 1:
            cost += states[name] != row[name]
    return states, cost.to_numpy()


def assert_cheapest(model, data, rows=2, codes=()):
    """For labels, probabilities and predictions, some of them at the very value that a state has."""
    explainer = c3g.Explainer(model, data)
    imported, proved = explainer._binder.model, 0
    unusual = data[(data.isna() | data.isin(codes)).any(axis=1)]
    for _, row in pd.concat([data.head(rows), unusual.head(1)]).iterrows():
        states, costs = every_state(row, data, codes)
        for target, has_target in _targets(model, imported, states):
            answer = explainer.counterfactual(row, target)
            if answer.status != "already":
                assert answer.status == ("optimal" if has_target.any() else "infeasible"), target
                assert answer.lower_bound == pytest.approx(costs[has_target].min(initial=np.inf), abs=1e-6)
                proved += answer.status == "optimal"
    assert proved


def _targets(model, imported, states):
    outcomes = quietly(getattr(model, "predict", model), states)
    if imported.regressor:
        low, high = np.quantile(outcomes.astype(float), [0.2, 0.85], method="nearest").tolist()
        targets = c3g.Between(lo=high), c3g.Between(hi=low), c3g.Between(lo=1e6)
        return [(target, target.accepts(outcomes)) for target in targets]
    cases = [(label, outcomes == label) for label in imported.classes]
    if imported.form.link is not None:
        chances = quietly(model.predict_proba, states).astype(float)
        for place in 0, 1:
            label, own = imported.classes[place], chances[:, place]
            value = float(np.quantile(own[(own > 0) & (own < 1)], 0.7, method="nearest"))
            for target in c3g.Probability(label, at_least=value), c3g.Probability(label, 0.2, 0.4):
                cases.append((target, target.accepts(own)))
    return cases
