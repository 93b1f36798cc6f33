"""Finds the BoundModel for the rows of a call. No answer depends on the rows that were asked about before."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Sequence
from copy import copy
from dataclasses import replace
from inspect import ismethod
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from c3g.causal.columns import check_spelling, distinct
from c3g.causal.dtypes import ColumnTypes
from c3g.causal.feature import Cost
from c3g.causal.frames import Frame, named_for
from c3g.causal.levers import refuse_as_columns
from c3g.causal.records import Record, RecordReader, Row
from c3g.causal.rows import Rows, encode_frame, encode_record
from c3g.errors import C3GError, did_you_mean
from c3g.language.ground import Declaration
from c3g.language.rules import Rules
from c3g.models.forms import Model, Scores
from c3g.models.importers.reference import Reference
from c3g.recent import Recent
from c3g.solve.binding import BindingInputs, GivenModel, RowFacts, Values, bind
from c3g.solve.bound_model import BoundModel
from c3g.solve.memo import memoized

MOST_BINDINGS = 16
MOST_MODELS = 128  # beside the first
Bound: TypeAlias = tuple[BoundModel, ...]  # models that share a causal model


class Binder:
    """Rows like the data's share one BoundModel for each model.

    Others get their own if their dtypes change how a model computes, or if they bring new categories.
    Without data, there is one for each set of columns and kinds of value.
    """

    def __init__(
        self,
        model: Any,
        data: Frame | None,
        rules: Sequence[Rules],
        keywords: Sequence[Declaration],
        cost: Cost,
    ) -> None:
        self._reference = reference = Reference.of(named_for(model, data))
        self._reader = RecordReader(None if data is None else reference.types)
        self._others: Recent[Hashable, tuple[Any, GivenModel]] = Recent(MOST_MODELS)
        self._joint: Recent[Hashable, Binder] = Recent(MOST_BINDINGS)
        given = GivenModel(model, reference)
        self._bind_afresh(BindingInputs((given,), reference.data, reference.labels, rules, keywords, cost))

    def _bind_afresh(self, inputs: BindingInputs) -> None:
        self._usual = tuple(given.usual for given in inputs.given)
        self._of_data = None if inputs.data is None else bind(inputs, self._usual, RowFacts())
        self._bindings: Recent[Hashable, Bound] = Recent(MOST_BINDINGS)
        self._inputs, self._lost_trust = inputs, _lost_trust(inputs)
        for model in self._of_data or ():
            if model.is_ensemble:
                _ = model.forest  # now, so that no question's time limit pays for it

    def beside(self, models: Sequence[Any]) -> Binder:
        """A Binder for this one's model and those others, which `bind_all` gives on one causal model."""
        if not models:
            return self
        others = tuple(map(self._imported, models))

        def joint() -> Binder:
            binder = copy(self)
            binder._bind_afresh(replace(self._inputs, given=(self._inputs.given[0], *others)))
            return binder

        return self._joint.get(others, joint)

    def _imported(self, model: Any) -> GivenModel:
        """Each model is imported once, and again only if it has changed."""
        key = model if ismethod(model) else id(model)  # each `estimator.predict` is a new object

        def imported() -> tuple[Any, GivenModel]:
            return model, GivenModel(model, self._reference)  # holding the model keeps its id its own

        if not self._others.get(key, imported)[1].imports.is_unchanged():
            self._others.forget(key)
        return self._others.get(key, imported)[1]

    def __getstate__(self) -> dict[str, Any]:
        """The further models belong to single calls, and need not pickle."""
        return {**vars(self), "_others": Recent(MOST_MODELS), "_joint": Recent(MOST_BINDINGS)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A BoundModel is pickled without the data, which plans need."""
        vars(self).update(state, _bindings=Recent(MOST_BINDINGS))
        for model in self._of_data or ():
            model.data = self._inputs.data

    @property
    def inputs(self) -> BindingInputs:
        return self._inputs

    @property
    def model(self) -> Model:
        return self._inputs.given[0].trusted

    @property
    def bound_model(self) -> BoundModel:
        """For a question without a row."""
        self._check_models()
        inputs = self._inputs
        facts = RowFacts(dict.fromkeys(inputs.named(), ()))
        return (self._of_data or self._bindings.get(None, lambda: bind(inputs, self._usual, facts)))[0]

    def record(self, row: Row) -> Record:
        """A single row, with the types that it is checked in and that it comes back in."""
        return self._reader.read(row)

    def frame(self, rows: Frame, argument: str) -> pd.DataFrame:
        """Several rows, as a pandas frame of our own."""
        return self._reader.frame(rows, argument)

    def bind(self, rows: Rows) -> tuple[BoundModel, np.ndarray]:
        """The first BoundModel for a frame or a single record, and the rows as its states."""
        bound, states = self.bind_all(rows)
        return bound[0], states

    def bind_all(self, rows: Rows) -> tuple[Bound, np.ndarray]:
        self._check_models()
        if isinstance(rows, pd.DataFrame):
            types = ColumnTypes.of(rows, self._reader.usual)
        else:
            rows = self.record(rows)
            types = rows.types
        models = tuple(given.imports.for_types(types) for given in self._inputs.given)
        refuse_as_columns(self._inputs.levers, rows.keys(), "the row")
        bound = self._for_kinds(models, rows)
        for model in bound:
            _check_columns(model, rows.keys())
        states = _encode(bound, rows)
        new, magnitudes = _new_categories(bound, rows, states), dict[str, float]()
        for model in bound:
            for name, size in _magnitudes(model, states).items():
                magnitudes[name] = max(size, magnitudes.get(name, 0.0))
        if not new and not magnitudes:
            return bound, states

        def rebind() -> Bound:
            facts = RowFacts(self._values_of(rows), new, magnitudes)
            return bind(self._inputs, models, facts, bound[0].causal.features)

        key = (
            bound,
            tuple((name, frozenset(values)) for name, values in new.items()),
            tuple(magnitudes.items()),
        )
        own = self._bindings.get(key, rebind)
        return own, _encode(own, rows)

    def _for_kinds(self, models: tuple[Model, ...], rows: Rows) -> Bound:
        inputs, of_data = self._inputs, self._of_data
        if of_data is None:
            return self._bindings.get(
                (models, _kinds(rows)), lambda: bind(inputs, models, RowFacts(self._values_of(rows)))
            )
        if models == self._usual:
            return of_data
        return self._bindings.get(
            models, lambda: bind(inputs, models, RowFacts(), of_data[0].causal.features)
        )

    def _check_models(self) -> None:
        """Once a model has contradicted its form, it is bound again as a black box."""
        self._inputs.given[0].imports.check_unchanged()
        if self._lost_trust != _lost_trust(self._inputs):
            self._bind_afresh(self._inputs)

    def _values_of(self, rows: Rows) -> Values:
        return {} if self._of_data else {name: _values(rows, name) for name in list(rows.keys())}


def _lost_trust(inputs: BindingInputs) -> list[str]:
    return [given.trust.lost_because for given in inputs.given]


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


def _relevant(bound: Bound) -> list[int]:
    return bound[0].relevant if len(bound) == 1 else sorted({p for model in bound for p in model.relevant})


def _encode(bound: Bound, rows: Rows) -> np.ndarray:
    causal = bound[0].causal
    if isinstance(rows, pd.DataFrame):
        return causal.with_levers_at_start(encode_frame(causal, rows, _relevant(bound)))
    return causal.with_levers_at_start(encode_record(causal, rows, _relevant(bound)))


def _new_categories(bound: Bound, rows: Rows, states: np.ndarray) -> Values:
    highest = states[0] if len(states) == 1 else np.fmax.reduce(states, axis=0, initial=0)
    found = {}
    for position in _relevant(bound):
        feature = bound[0].causal.features[position]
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
    return frozenset(ruled.union(bound.columns) - causal.added)


def _check_columns(bound: BoundModel, given: Collection[str]) -> None:
    if lacking := _needed_columns(bound).difference(given):
        name = min(lacking)
        reader = "the model reads" if name in bound.columns else "the rules read"
        raise C3GError(f"The row lacks the column {name!r}, which {reader}.{did_you_mean(name, list(given))}")
