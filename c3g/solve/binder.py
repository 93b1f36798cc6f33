"""Finds the BoundModel for the rows of a call. No answer depends on the rows that were asked about before."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from c3g.causal.columns import check_spelling, distinct
from c3g.causal.dtypes import ColumnTypes
from c3g.causal.feature import Cost
from c3g.causal.records import Record, RecordReader, Row
from c3g.causal.rows import Rows, encode_frame, encode_record
from c3g.errors import C3GError, did_you_mean
from c3g.language.ground import Declaration
from c3g.language.rules import Rules
from c3g.models.forms import Model, Scores
from c3g.models.importers.dispatch import UserModel
from c3g.models.importers.reference import Reference
from c3g.models.rules.model import RuleModel
from c3g.recent import Recent
from c3g.solve.binding import BindingInputs, RowFacts, Values, bind
from c3g.solve.bound_model import BoundModel, Trust
from c3g.solve.memo import memoized

MOST_BINDINGS = 16


class Binder:
    """Rows like the data's share one BoundModel.

    Others get their own if their dtypes change how the model computes, or if they bring new categories.
    Without data, there is one for each set of columns and kinds of value.
    """

    def __init__(
        self,
        model: Any,
        data: pd.DataFrame | None,
        rules: Sequence[Rules],
        keywords: Sequence[Declaration],
        cost: Cost,
    ) -> None:
        reference = Reference.of(data)
        self._model = UserModel(model, reference)
        usual = self._model.usual
        written = model if isinstance(model, RuleModel) and usual.form is not None else None
        self._inputs = BindingInputs(
            usual, written, reference.data, reference.labels, rules, keywords, cost, Trust()
        )
        self._reader = RecordReader(None if data is None else reference.types)
        self._bind_afresh()

    def _bind_afresh(self) -> None:
        inputs = self._inputs
        self._of_data = None if inputs.data is None else bind(inputs, inputs.model, RowFacts())
        self._bindings: Recent[Hashable, BoundModel] = Recent(MOST_BINDINGS)
        self._is_trusted = not inputs.trust.lost_because
        if self._of_data is not None and self._of_data.is_ensemble:
            _ = self._of_data.forest  # now, so that no question's time limit pays for it

    @property
    def bound_model(self) -> BoundModel:
        """For a question without a row."""
        self._check_model()
        inputs = self._inputs
        facts = RowFacts(dict.fromkeys(inputs.named(), ()))
        return self._of_data or self._bindings.get(None, lambda: bind(inputs, inputs.model, facts))

    def record(self, row: Row) -> Record:
        """A single row, with the types that it is checked in and that it comes back in."""
        return self._reader.read(row)

    def bind(self, rows: Rows) -> tuple[BoundModel, np.ndarray]:
        """The BoundModel for a frame or a single record, and the rows as its states."""
        self._check_model()
        if isinstance(rows, pd.DataFrame):
            types = ColumnTypes.of(rows, self._reader.usual)
        else:
            rows = self.record(rows)
            types = rows.types
        model = self._model.for_types(types)
        bound = self._for_kinds(model, rows)
        _check_columns(bound, rows.keys())
        states = _encode(bound, rows)
        new, magnitudes = _new_categories(bound, rows, states), _magnitudes(bound, states)
        if not new and not magnitudes:
            return bound, states

        def rebind() -> BoundModel:
            facts = RowFacts(self._values_of(rows), new, magnitudes)
            return bind(self._inputs, model, facts, bound.causal.features)

        key = (
            bound,
            tuple((name, frozenset(values)) for name, values in new.items()),
            tuple(magnitudes.items()),
        )
        special = self._bindings.get(key, rebind)
        return special, _encode(special, rows)

    def _for_kinds(self, model: Model, rows: Rows) -> BoundModel:
        inputs, of_data = self._inputs, self._of_data
        if of_data is None:
            return self._bindings.get(
                (model, _kinds(rows)), lambda: bind(inputs, model, RowFacts(self._values_of(rows)))
            )
        if model is inputs.model:
            return of_data
        return self._bindings.get(model, lambda: bind(inputs, model, RowFacts(), of_data.causal.features))

    def _check_model(self) -> None:
        """Once the model has contradicted its form, it is bound again as a black box."""
        self._model.check_unchanged()
        if self._is_trusted and self._inputs.trust.lost_because:
            self._bind_afresh()

    def _values_of(self, rows: Rows) -> Values:
        return {} if self._of_data else {name: _values(rows, name) for name in list(rows.keys())}


def _kinds(rows: Rows) -> tuple[Any, ...]:
    if isinstance(rows, pd.DataFrame):
        return tuple((name, pd.api.types.infer_dtype(column)) for name, column in rows.items())
    return tuple((name, type(value)) for name, value in rows.items())


def _values(rows: Rows, name: str) -> tuple[Any, ...]:
    column = rows[name] if isinstance(rows, pd.DataFrame) else pd.Series([rows[name]], dtype=object)
    try:
        return tuple(distinct(column)[1])
    except C3GError:
        return ()  # encoding it will raise the error, if the column matters


def _encode(bound: BoundModel, rows: Rows) -> np.ndarray:
    if isinstance(rows, pd.DataFrame):
        return encode_frame(bound.causal, rows, bound.relevant)
    return encode_record(bound.causal, rows, bound.relevant)


def _new_categories(bound: BoundModel, rows: Rows, states: np.ndarray) -> Values:
    highest = states[0] if len(states) == 1 else np.fmax.reduce(states, axis=0, initial=0)
    found = {}
    for position in bound.relevant:
        feature = bound.causal.features[position]
        if feature.categories is not None and highest[position] >= len(feature.categories):
            new = [value for value in _values(rows, feature.name) if value not in feature.codes]
            check_spelling(feature.name, new, feature.categories)
            found[feature.name] = tuple(sorted(new, key=str))
    return found


def _magnitudes(bound: BoundModel, states: np.ndarray) -> dict[str, float]:
    """A power of two above each unusually large number, since rounding in float32 grows with the numbers."""
    form = bound.form
    if not (isinstance(form, Scores) and form.rounding and form.rounding.covered):
        return {}
    magnitudes = {}
    for name, slope in form.slopes.items():
        low, typical, high = form.rounding.covered[name]
        position = bound.causal.index[name]
        beyond = states[(states[:, position] < low) | (states[:, position] > high)]
        if len(beyond):
            # Such a number matters only where other terms cancel it.
            terms = np.abs(slope).max() * np.abs(beyond[:, position] - typical)
            cancelled = beyond[terms > 2 * np.abs(bound.scores(beyond)).max(axis=1), position]
            if len(cancelled):
                magnitudes[name] = float(2 ** np.ceil(np.log2(1 + np.abs(cancelled).max())))
    return magnitudes


@memoized
def _needed_columns(bound: BoundModel) -> frozenset[str]:
    causal = bound.causal
    ruled = {causal.names[position] for position in causal.ruled}
    return frozenset(ruled.union(bound.columns) - {group.feature for group in causal.one_hot_groups})


def _check_columns(bound: BoundModel, given: Collection[str]) -> None:
    if lacking := _needed_columns(bound).difference(given):
        name = min(lacking)
        reader = "the model reads" if name in bound.columns else "the rules read"
        raise C3GError(f"The row lacks the column {name!r}, which {reader}.{did_you_mean(name, list(given))}")
