"""Turns an estimator's tests on its own columns into splits on raw columns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import isnan
from typing import NamedTuple, cast

import numpy as np

from c3g.causal.dtypes import ColumnTypes
from c3g.causal.feature import Interval
from c3g.language.formulas import AnyOf, Compare, Formula, Missing, Value
from c3g.models.bisection import ends
from c3g.models.conversion.thresholds import crossings, monotone_pieces
from c3g.models.pipelines.transforms import UNSEEN, DerivedColumn, Encoding, Opaque


class Split(NamedTuple):
    """Holds for a value above `cut`, for one among `values`, and for a missing one if `missing`."""

    feature: str
    cut: float = np.inf
    values: tuple[Value, ...] = ()
    missing: bool = False

    def formula(self) -> Formula:
        parts: list[Formula] = [Compare(self.feature, "=", value) for value in self.values]
        if self.cut < np.inf:
            parts.append(Compare(self.feature, ">", self.cut))
        if self.missing:
            parts.append(Missing(self.feature))
        return parts[0] if len(parts) == 1 else AnyOf(tuple(parts))


class Route(NamedTuple):
    """A test as splits to try in order. The first that holds says whether to go left."""

    tries: list[tuple[Split, bool]]
    otherwise: bool


class RawColumns:
    """What is known of the raw columns: their categories, and how a missing value is written in them."""

    def __init__(self, categories: Mapping[str, tuple[Value, ...]], types: ColumnTypes) -> None:
        self.categories = categories
        self._types = types
        self._found: dict[tuple[DerivedColumn, int], np.ndarray] = {}
        self._pieces: dict[DerivedColumn, np.ndarray] = {}

    def pieces(self, column: DerivedColumn) -> np.ndarray:
        return monotone_pieces(column, self._pieces)

    def refused(self, columns: Sequence[DerivedColumn], takes_missing: bool) -> dict[str, list[Interval]]:
        """By column, the bins that the model refuses, as it may one that was empty when it was fitted."""
        found: dict[str, dict[Interval, None]] = {}
        for column in columns:
            if column.is_stepwise and column.feature not in self.categories:
                cuts = self.pieces(column)
                edges = [-np.inf, *cuts.tolist(), np.inf]
                for place in np.flatnonzero(column.refuses(ends(cuts)[1], takes_missing)):
                    found.setdefault(column.feature, {})[edges[place], edges[place + 1]] = None
        return {feature: list(intervals) for feature, intervals in found.items()}

    def at_levels(self, column: DerivedColumn) -> np.ndarray:
        """Its value at each known category, then at a missing value, then at an unseen one."""
        feature, steps = column.feature, column.steps
        place = next((place for place, step in enumerate(steps) if isinstance(step, Encoding)), None)
        if place is None:
            return column.leniently(self._levels(feature))
        encoding = cast(Encoding, steps[place])
        # The columns of a one-hot encoding, of which there may be thousands, share the looking up.
        key = DerivedColumn(feature, steps[:place]), id(encoding.positions)
        if key not in self._found:
            values = self._levels(feature)
            for step in steps[:place]:
                values = step.leniently(values)
            self._found[key] = encoding.find(values)
        return DerivedColumn(feature, steps[place + 1 :]).leniently(encoding.at(self._found[key]))

    def _levels(self, feature: str) -> np.ndarray:
        return np.array([*self.categories[feature], self._types.blank(feature), UNSEEN], object)

    def by_threshold(
        self, column: DerivedColumn, thresholds: np.ndarray, missing_left: np.ndarray
    ) -> list[Route]:
        def where_nan(left: np.ndarray, seen: np.ndarray) -> np.ndarray:
            return np.where(np.isnan(seen), missing_left[:, None], left)

        if column.feature in self.categories:
            seen = self.at_levels(column)
            return [
                self._among(column.feature, left) for left in where_nan(seen <= thresholds[:, None], seen)
            ]

        pieces = self.pieces(column)
        at_first, at_last, crossing = crossings(column, pieces, thresholds)
        last = ends(pieces)[1]
        seen, blank = column.leniently(last), column.leniently(np.array([np.nan]))
        # Each piece is two intervals: up to its crossing, and from there to its end.
        shape = len(thresholds), -1
        sides = np.stack([where_nan(at_first, seen), where_nan(at_last, seen)], axis=2).reshape(shape)
        cuts = np.stack([crossing, np.broadcast_to(last, crossing.shape)], axis=2).reshape(shape)
        blanks = where_nan(blank <= thresholds[:, None], blank)[:, 0]
        return [
            _along(column.feature, *test)
            for test in zip(cuts.tolist(), sides.tolist(), blanks.tolist(), strict=True)
        ]

    def by_codes(
        self, column: DerivedColumn, codes: Sequence[tuple[int, ...]], missing_left: np.ndarray
    ) -> list[Route]:
        feature = column.feature
        if feature in self.categories:
            seen = self.at_levels(column)
        elif column.is_stepwise:
            last = ends(self.pieces(column))[1]
            seen = column.leniently(np.append(last, np.nan))
        else:
            raise Opaque(f"column {feature!r} is scaled and then read as a category")
        listed = seen.tolist()
        sides = [
            [blank if isnan(value) else value in left for value in listed]
            for left, blank in zip(map(set, codes), missing_left.tolist(), strict=True)
        ]
        if feature in self.categories:
            return [self._among(feature, np.array(left)) for left in sides]
        return [_along(feature, last.tolist(), left[:-1], left[-1]) for left in sides]

    def _among(self, feature: str, left: np.ndarray) -> Route:
        unseen = bool(left[-1])
        known = self.categories[feature]
        values = tuple(known[i] for i in np.flatnonzero(left[:-2] != unseen))
        missing = bool(left[-2]) != unseen
        split = Split(feature, values=values, missing=missing)
        return Route([(split, not unseen)] if values or missing else [], unseen)


def _along(feature: str, cuts: list[float], left: list[bool], missing_left: bool) -> Route:
    """`left[i]` is the side of the interval of numbers that ends at `cuts[i]`."""
    tries = []
    pending = missing_left != left[0]
    for i in range(len(left) - 1, 0, -1):
        if left[i] != left[i - 1]:
            missing = pending and left[i] == missing_left
            pending = pending and not missing
            tries.append((Split(feature, cuts[i - 1], (), missing), left[i]))
    if pending:
        tries.append((Split(feature, missing=True), missing_left))
    return Route(tries, left[0])
