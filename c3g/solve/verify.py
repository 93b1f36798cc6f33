"""The final check. Nothing is reported that the query and the user's own `predict` have not confirmed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from c3g.causal.records import Record
from c3g.causal.rows import Rows, changed_frame, changed_record, records_frame
from c3g.models.forms import OUTPUT_NOISE, Scores
from c3g.models.scoring import spread
from c3g.models.targets import Between, Probability, Target, ask
from c3g.solve.bound_model import BoundModel


class Misread(Exception):
    """The user's model contradicts c3g's reading of it. The call must start again, without that reading."""


def predict(
    model: BoundModel, target: Target | None, rows: Rows, before: np.ndarray, states: Sequence[np.ndarray]
) -> list[np.ndarray]:
    """What the user's own model says of the rows in each of `states`, on the frames that the user gets back.

    A single row's states share one call. Raises `Misread` where the model's form gives another outcome.
    """
    if not len(before):
        return [np.empty(0, object) for _ in states]
    if isinstance(rows, pd.DataFrame):
        frames = [
            rows if after is before else changed_frame(model.causal, rows, before, after) for after in states
        ]
        outcomes = [np.asarray(ask(model.imported, frame, target)) for frame in frames]
        for after, given in zip(states, outcomes, strict=True):
            compare(model, target, after, given)
        return outcomes
    given = ask_about_record(model, target, rows, before, states)
    compare(model, target, np.concatenate(states), given)
    return list(given[:, None])


def ask_about_record(
    model: BoundModel,
    target: Target | None,
    record: Mapping[str, Any],
    before: np.ndarray,
    states: Sequence[np.ndarray],
) -> np.ndarray:
    """Makes one frame of a single row's states, and calls the user's model on it."""
    records = [
        record if after is before else changed_record(model.causal, record, before[0], after[0])
        for after in states
    ]
    types = record.types if isinstance(record, Record) else model.imported.types
    return np.asarray(
        ask(model.imported, records_frame(model.causal, records, model.column_index, types), target)
    )


def compare(model: BoundModel, target: Target | None, states: np.ndarray, given: np.ndarray) -> None:
    """Raises `Misread` unless the form agrees with the outcomes that the user's own model has `given`."""
    if not model.is_exact_for(target):
        return
    expected, doubtful = model.expected(states, target)
    if model.regressor or isinstance(target, Probability | Between):
        assert isinstance(model.form, Scores)
        slack = (2 * model.form.noise + OUTPUT_NOISE) * np.maximum(1, np.abs(expected))
        if model.form.curve or model.form.mean:
            slack += spread(model.form, model.scores(states), model.form.noise)
        wrong = ~(np.abs(given.astype(float) - expected) <= slack)
        if target is not None:
            wrong |= (target.accepts(given) != target.accepts(expected)) & ~doubtful
    else:
        wrong = (given != expected) & ~doubtful
    if wrong.any():
        model.trust.lost_because = "its own `predict` contradicted c3g's reading of it"
        raise Misread
