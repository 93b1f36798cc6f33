"""Relations between two columns that hold in practically every row, and not by chance.

Columns come by position, as floats with NaN for a missing value. A category is its code.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np

EXCEPTIONS = 0.001  # the share of rows that may break an order
EXPECTED = 25  # rows that would break an invariant if the two columns were independent
EXPECTED_SHARE = 0.02  # the same for an order, as a share
QUICK_LOOK = 100  # rows that rule out most pairs


class Exclusion(NamedTuple):
    """Where `column` has `value`, `other` has none of the `excluded`; or, if it is set, always has `only`."""

    column: int
    value: float
    other: int
    excluded: tuple[float, ...] = ()
    only: float | None = None


def orders(columns: Mapping[int, np.ndarray]) -> Iterator[tuple[int, int]]:
    """Pairs of numbers whose ranges overlap, and of which the first is never the greater."""
    for (lesser, low), (greater, high) in permutations(columns.items(), 2):
        if np.count_nonzero(low[:QUICK_LOOK] > high[:QUICK_LOOK]) > 1:
            continue
        known = ~np.isnan(low + high)
        low, high = low[known], high[known]
        if np.count_nonzero(low > high) <= EXCEPTIONS * len(low):
            by_chance = np.sort(high).searchsorted(low).sum() / max(len(low), 1)
            if by_chance >= max(EXPECTED, EXPECTED_SHARE * len(low)):
                yield lesser, greater


def exclusions(columns: Mapping[int, np.ndarray]) -> Iterator[Exclusion]:
    """Among columns of few values: pairs of values that never occur, though both are common."""
    for first, second, values, others, counts in _tables(columns):
        if _is_one_to_one(counts):
            for value, place in zip(values, counts.argmax(axis=1), strict=True):
                yield Exclusion(first, value, second, only=others[place])
            continue
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
        never = (counts == 0) & (expected >= EXPECTED)
        for row in np.flatnonzero(never.any(axis=1)):
            yield Exclusion(first, values[row], second, tuple(others[never[row]].tolist()))


def _tables(
    columns: Mapping[int, np.ndarray],
) -> Iterator[tuple[int, int, list[float], np.ndarray, np.ndarray]]:
    """For each pair of columns: their positions, their values, and how often each two occur together."""
    coded = {position: np.unique(column, return_inverse=True) for position, column in columns.items()}
    for (first, (values, codes)), (second, (others, other_codes)) in combinations(coded.items(), 2):
        counts = np.bincount(codes * len(others) + other_codes, minlength=len(values) * len(others))
        known, other_known = ~np.isnan(values), ~np.isnan(others)
        table = counts.reshape(len(values), len(others))[np.ix_(known, other_known)]
        if table.any():
            yield first, second, values[known].tolist(), others[other_known], table


def _is_one_to_one(counts: np.ndarray) -> bool:
    """Whether the two columns say the same, in other words."""
    occurs = counts > 0
    by_chance = counts.sum() - (counts.sum(axis=1) ** 2).sum() / counts.sum()
    return bool((occurs.sum(axis=0) == 1).all() and (occurs.sum(axis=1) == 1).all() and by_chance >= EXPECTED)
