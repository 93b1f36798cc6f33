"""Applicants with so few possible values that a model's own `predict` can judge every state."""

from itertools import product

import numpy as np
import pandas as pd

import c3g
from c3g.language.evaluate import Truth
from c3g.language.formulas import Compare, walk
from c3g.models import scoring
from c3g.models.forms import DecisionList
from c3g.models.importers.dispatch import import_model

NUMBERS, TEXTS = ["years", "debt"], ["job", "town", "home"]


def applicants(rows=300, seed=0):
    """The rows, and a merit that depends on combinations of their columns."""
    random = np.random.default_rng(seed)
    data = pd.DataFrame(
        {
            "years": random.integers(0, 8, rows),
            "job": random.choice(["clerk", "nurse", "Head Cook", "none"], rows),
            "debt": random.integers(0, 11, rows) / 10,
            "town": random.choice(["Bonn", "Köln", "Ulm"], rows),
            "home": random.choice(["own", "rent"], rows),
        }
    )
    suits = (data.job == "nurse") != (data.town == "Ulm")
    merit = data.years / 4 - 2 * data.debt + 1.5 * suits + (data.home == "own") * (data.job != "none") - 0.9
    return data, (merit + random.normal(0, 0.3, rows)).to_numpy()


def with_edges(form, data, missing=()):
    """Rows of the data, and more with a number at and around each threshold, or with a missing value."""
    formulas = [each.body for each in form.decisions] if isinstance(form, DecisionList) else form.splits
    cuts = {name: [] for name in data.select_dtypes("number")}
    for test in walk(formulas):
        if isinstance(test, Compare) and test.op != "=" and test.feature in cuts:
            cuts[test.feature].append(test.value)
    frames = [data[:60]]
    for name in filter(cuts.get, cuts):
        values = np.array(cuts[name], "float32" if data[name].dtype == "float32" else float)
        values = np.tile([*values, *np.nextafter(values, np.inf), *np.nextafter(values, -np.inf)], 4)
        frames.append(data.sample(len(values), replace=True, random_state=0).assign(**{name: values}))
    frames += [data[:30].assign(**{name: np.nan}) for name in missing]
    return pd.concat(frames, ignore_index=True).astype(dict(data.select_dtypes("float32").dtypes))


def assert_agrees(model, data, predict=None, missing=(), more=None):
    """Returns the imported model. `more` are further rows, which the import does not see."""
    imported = import_model(model, data)
    assert imported.opaque_because == ""
    form = imported.form
    frame = pd.concat([with_edges(form, data, missing), more], ignore_index=True)
    expected = np.ravel((predict or model.predict)(frame))
    np.testing.assert_array_equal(imported.predictor.predict(frame), expected)
    columns = {
        name: cells.to_numpy(None if cells.dtype.kind == "f" else object) for name, cells in frame.items()
    }
    if isinstance(form, DecisionList):
        decided = form.decide(Truth(len(frame), columns))
        assert [form.labels[each] for each in decided] == expected.tolist()
        return imported
    scores = scoring.scores(form, Truth(len(frame), {name: frame[name].to_numpy(object) for name in frame}))
    predicted = scoring.predictions(form, scores, imported.regressor)
    if imported.regressor:
        np.testing.assert_allclose(predicted, expected, rtol=1e-9, atol=1e-9 + form.noise)
        return imported
    assert np.array(imported.classes)[predicted].tolist() == expected.tolist()
    if form.link is not None:
        chances = imported.predictor.probabilities(frame)
        np.testing.assert_allclose(scoring.probabilities(form, scores), chances, atol=1e-6)
    return imported


def every_state(data):
    values = [data[name].dropna().unique() for name in data]
    return pd.DataFrame(product(*values), columns=data.columns).astype(data.dtypes)


def assert_cheapest(model, data, predict=None, target=None, unwanted=(), rows=10, codes=()):
    """Each answer costs as much as the cheapest of all states that have another outcome, or the target.

    `codes` are the columns of numbers that the model reads as categories.
    """
    predict, states, asked = predict or model.predict, every_state(data), data.dropna()[:rows]
    outcomes, own = np.ravel(predict(states)), np.ravel(predict(asked))
    answers = c3g.Explainer(model, data).counterfactuals(asked, target)
    assert set(answers.status) <= {"optimal", "already"}
    numbers = data.select_dtypes("number").columns.difference(codes)
    others, widths = data.columns.difference(numbers), data[numbers].max() - data[numbers].min()
    for (_, row), outcome, cost in zip(asked.iterrows(), own, answers.cost, strict=True):
        costs = ((states[numbers] - row[numbers].astype(float)).abs() / widths).sum(axis=1)
        costs += (states[others] != row[others]).sum(axis=1)
        wanted = target.accepts(outcomes) if target else (outcomes != outcome) & ~np.isin(outcomes, unwanted)
        assert np.isclose(cost, costs[wanted].min(), atol=1e-6)
    return answers
