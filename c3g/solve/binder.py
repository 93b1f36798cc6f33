"""Fits rows to a BoundModel. No answer depends on the rows that were asked about before."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from c3g.causal.columns import check_spelling, distinct
from c3g.causal.feature import Cost
from c3g.causal.rows import Rows, as_frame, encode_frame, encode_record
from c3g.errors import C3GError, did_you_mean
from c3g.language.ground import Declaration
from c3g.language.rules import Rules
from c3g.models.fingerprint import Fit
from c3g.models.importers.dispatch import import_model
from c3g.models.rules.model import RuleModel
from c3g.solve.binding import Inputs, Values, assemble
from c3g.solve.bound_model import BoundModel, Trust

MOST_PROBLEMS = 16


class Binder:
    """With data there is one BoundModel; without, one for each set of columns and types.

    Rows that bring new categories of a feature that matters get a BoundModel that has those too.
    """

    def __init__(
        self,
        model: Any,
        data: pd.DataFrame | None,
        rules: Sequence[Rules],
        keywords: Sequence[Declaration],
        cost: Cost,
    ) -> None:
        given, data = data, None if data is None else as_frame(data, "data")
        labels = {} if given is None else {str(c): c for c in given.columns if not isinstance(c, str)}
        if labels and callable(model) and not hasattr(model, "predict"):
            model = partial(_with_labels, model, labels)
        written = model if isinstance(model, RuleModel) else None
        self._inputs = Inputs(
            import_model(model, data), written, data, labels, rules, keywords, cost, Trust()
        )
        self._fit = Fit(None if self._inputs.model.form is None else model)
        self._of_data = None if data is None else assemble(self._inputs, {}, {})
        self._problems: dict[Hashable, BoundModel] = {}
        self._distrusted = False

    @property
    def bound_model(self) -> BoundModel:
        """For a question without a row."""
        self._check_model()
        inputs = self._inputs
        return self._of_data or self._kept(
            None, lambda: assemble(inputs, dict.fromkeys(inputs.named(), ()), {})
        )

    def bind(self, rows: Rows) -> tuple[BoundModel, np.ndarray]:
        """The BoundModel for a frame or a single record, and the rows as its states."""
        self._check_model()
        plain = self._of_data or self._kept(
            _types(rows), lambda: assemble(self._inputs, self._glimpse(rows), {})
        )
        _check_columns(plain, list(rows.keys()))
        states = _encode(plain, rows)
        met = _new_categories(plain, rows, states)
        if not met:
            return plain, states
        key = plain, tuple((name, frozenset(values)) for name, values in met.items())
        problem = self._kept(
            key, lambda: assemble(self._inputs, self._glimpse(rows), met, plain.causal.features)
        )
        return problem, _encode(problem, rows)

    def _check_model(self) -> None:
        """Once the model has contradicted its form, it is bound again as a black box."""
        self._fit.check()
        if self._inputs.trust.lost_because and not self._distrusted:
            self._of_data = self._of_data and assemble(self._inputs, {}, {})
            self._problems, self._distrusted = {}, True

    def _kept(self, key: Hashable, make: Callable[[], BoundModel]) -> BoundModel:
        """The one that has gone unused for longest makes room."""
        self._problems[key] = problem = self._problems.pop(key, None) or make()
        for old in list(self._problems)[:-MOST_PROBLEMS]:
            self._problems.pop(old, None)
        return problem

    def _glimpse(self, rows: Rows) -> Values:
        return {} if self._of_data else {name: _values(rows, name) for name in list(rows.keys())}


def _with_labels(
    function: Callable[[pd.DataFrame], Any], labels: Mapping[str, Any], frame: pd.DataFrame
) -> Any:
    return function(frame.rename(columns=labels))


def _types(rows: Rows) -> tuple[Any, ...]:
    if isinstance(rows, pd.DataFrame):
        return tuple((name, pd.api.types.infer_dtype(column)) for name, column in rows.items())
    return tuple((name, type(value)) for name, value in rows.items())


def _values(rows: Rows, name: str) -> tuple[Any, ...]:
    column = rows[name] if isinstance(rows, pd.DataFrame) else pd.Series([rows[name]], dtype=object)
    try:
        return tuple(distinct(column)[1])
    except C3GError:
        return ()  # encoding it will raise the error, if the column matters


def _encode(problem: BoundModel, rows: Rows) -> np.ndarray:
    if isinstance(rows, pd.DataFrame):
        return encode_frame(problem.causal, rows, problem.relevant)
    return encode_record(problem.causal, rows, problem.relevant)


def _new_categories(problem: BoundModel, rows: Rows, states: np.ndarray) -> Values:
    highest = states[0] if len(states) == 1 else np.fmax.reduce(states, axis=0, initial=0)
    met = {}
    for position in problem.relevant:
        feature = problem.causal.features[position]
        if feature.categories is not None and highest[position] >= len(feature.categories):
            new = [value for value in _values(rows, feature.name) if value not in feature.codes]
            check_spelling(feature.name, new, feature.categories)
            met[feature.name] = tuple(sorted(new, key=str))
    return met


def _check_columns(problem: BoundModel, given: Collection[str]) -> None:
    def needed() -> set[str]:
        causal = problem.causal
        ruled = {causal.names[position] for position in causal.ruled}
        return ruled.union(problem.columns) - {group.feature for group in causal.one_hot_groups}

    if lacking := problem.kept("columns", needed).difference(given):
        name = min(lacking)
        reader = "the model reads" if name in problem.columns else "the rules read"
        raise C3GError(f"The row lacks the column {name!r}, which {reader}.{did_you_mean(name, given)}")
