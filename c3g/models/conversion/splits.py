"""Turns an estimator's tests on its own columns into splits on raw columns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from c3g.language.formulas import AnyOf, Compare, Formula, Missing, Value
from c3g.models.conversion.thresholds import crossings, ends, monotone_pieces
from c3g.models.pipelines.transforms import UNSEEN, DerivedColumn, Opaque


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

    def __init__(self, categories: Mapping[str, tuple[Value, ...]], blanks: Mapping[str, Any]) -> None:
        self.categories = categories
        self.blanks = blanks
        self._pieces: dict[DerivedColumn, np.ndarray] = {}

    def pieces(self, source: DerivedColumn) -> np.ndarray:
        return monotone_pieces(source, self._pieces)

    def levels(self, feature: str) -> np.ndarray:
        """Every known category, then a missing value, then an unseen one."""
        return np.array([*self.categories[feature], self.blanks.get(feature, np.nan), UNSEEN], object)

    def by_threshold(
        self, source: DerivedColumn, thresholds: np.ndarray, missing_left: np.ndarray
    ) -> list[Route]:
        def where_nan(left: np.ndarray, seen: np.ndarray) -> np.ndarray:
            return np.where(np.isnan(seen), missing_left[:, None], left)

        if source.feature in self.categories:
            seen = source.leniently(self.levels(source.feature))
            return [
                self._among(source.feature, left) for left in where_nan(seen <= thresholds[:, None], seen)
            ]

        pieces = self.pieces(source)
        at_first, at_last, crossing = crossings(source, pieces, thresholds)
        last = ends(pieces)[1]
        seen, blank = source.leniently(last), source.leniently(np.array([np.nan]))
        # Each piece is two stretches: up to its crossing, and from there to its end.
        shape = len(thresholds), -1
        sides = np.stack([where_nan(at_first, seen), where_nan(at_last, seen)], axis=2).reshape(shape)
        cuts = np.stack([crossing, np.broadcast_to(last, crossing.shape)], axis=2).reshape(shape)
        blanks = where_nan(blank <= thresholds[:, None], blank)[:, 0]
        return [
            _along(source.feature, *test)
            for test in zip(cuts.tolist(), sides.tolist(), blanks.tolist(), strict=True)
        ]

    def by_codes(
        self, source: DerivedColumn, codes: Sequence[tuple[int, ...]], missing_left: np.ndarray
    ) -> list[Route]:
        feature = source.feature
        if feature in self.categories:
            seen = source.leniently(self.levels(feature))
        elif source.is_stepwise:
            last = ends(self.pieces(source))[1]
            seen = source.leniently(np.append(last, np.nan))
        else:
            raise Opaque(f"column {feature!r} is scaled and then read as a category")
        listed = seen.tolist()
        sides = [
            [value in left if value == value else blank for value in listed]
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
    """`left[i]` is the side of the stretch of numbers that ends at `cuts[i]`."""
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
