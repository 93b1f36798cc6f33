"""Relations between columns that hold in practically every row, and not by chance.

Columns come by position, as floats with NaN for a missing value. A category is its code.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np
import pandas as pd

from c3g.causal import grid

EXCEPTIONS = 0.001  # the share of rows that may break an order
EXPECTED = 25  # rows that would break an invariant if the two columns were independent
EXPECTED_SHARE, EXPECTED_SHARE_FOR_A_RATIO = 0.02, 0.15  # the same for an order, as a share
CLOSE, RANKED_ROWS = 0.8, 2000  # the rank correlation of numbers that may be in proportion
FEW_AMOUNTS = 40  # distinct ones
QUICK_LOOK = 100  # rows that rule out most pairs


class Exclusion(NamedTuple):
    """Where `column` has `value`, `other` has none of the `excluded`; or, if it is set, always has `only`."""

    column: int
    value: float
    other: int
    excluded: tuple[float, ...] = ()
    only: float | None = None


class Order(NamedTuple):
    """One number is never above `factor` times another."""

    lesser: int
    greater: int
    factor: float = 1.0


def orders(columns: Mapping[int, np.ndarray]) -> Iterator[Order]:
    """Among numbers whose ranges overlap. Two that grow in proportion also have limits on their ratio."""
    ranks = pd.DataFrame({position: column[:RANKED_ROWS] for position, column in columns.items()}).rank()
    correlations = ranks.fillna(ranks.mean()).corr()
    for (lesser, low), (greater, high) in permutations(columns.items(), 2):
        is_close = correlations.at[lesser, greater] >= CLOSE
        if not is_close and np.count_nonzero(low[:QUICK_LOOK] > high[:QUICK_LOOK]) > 1:
            continue
        known = ~np.isnan(low + high)
        low, high = low[known], high[known]
        factor = _greatest_ratio(low, high) if is_close else None
        if _never_above(low, high, EXPECTED_SHARE) and not (factor and factor < 1 / 2):
            yield Order(lesser, greater)
        elif factor and _never_above(low, factor * high, EXPECTED_SHARE_FOR_A_RATIO):
            yield Order(lesser, greater, factor)


def _greatest_ratio(low: np.ndarray, high: np.ndarray) -> float | None:
    """Rounded up to two digits. Only amounts, which are never negative, have one; counts have none."""
    if min(len(np.unique(low)), len(np.unique(high))) <= FEW_AMOUNTS or min(low.min(), high.min()) < 0:
        return None
    ratio = float(np.quantile(low[high > 0] / high[high > 0], 1 - EXCEPTIONS / 2, method="higher"))
    return float(grid.round_up(ratio, 10.0 ** np.floor(np.log10(ratio) - 1))) if ratio > 1e-9 else None


def _never_above(low: np.ndarray, high: np.ndarray, least_share: float) -> bool:
    """`least_share` of the rows would be, if the columns were independent."""
    by_chance = np.sort(high).searchsorted(low).sum() / max(len(low), 1)
    is_telling = by_chance >= max(EXPECTED, least_share * len(low))
    return bool(is_telling and np.count_nonzero(low > high) <= EXCEPTIONS * len(low))


def dummy_groups(flags: Mapping[int, np.ndarray]) -> Iterator[tuple[list[int], bool]]:
    """Runs of neighbouring yes/no columns of which no row has two; and whether every row has one."""
    runs: list[list[int]] = []
    for position, flag in flags.items():
        if runs and runs[-1][-1] == position - 1 and not any((flags[each] & flag).any() for each in runs[-1]):
            runs[-1].append(position)
        else:
            runs.append([position])
    for run in runs:
        counts, rows = np.array([flags[position].sum() for position in run]), len(flags[run[0]])
        pairs_by_chance = (counts.sum() ** 2 - (counts**2).sum()) / (2 * rows)
        if pairs_by_chance >= EXPECTED or (len(run) > 1 and counts.sum() == rows):
            yield run, bool(counts.sum() == rows)


def exclusions(columns: Mapping[int, np.ndarray]) -> Iterator[Exclusion]:
    """Among columns of few values: pairs of values that never occur, though both are common.

    A pair is left out if earlier ones imply it.
    """
    known = _Excluded({position: len(np.unique(each[~np.isnan(each)])) for position, each in columns.items()})
    for first, second, values, others, counts in _tables(columns):
        if _is_one_to_one(counts):
            for value, place in zip(values, counts.argmax(axis=1), strict=True):
                yield Exclusion(first, value, second, only=float(others[place]))
            continue
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
        never = (counts == 0) & (expected >= EXPECTED)
        for row in np.flatnonzero(never.any(axis=1)):
            own = first, values[row]
            new = tuple(each for each in others[never[row]].tolist() if known.add(own, (second, each)))
            if new:
                yield Exclusion(first, values[row], second, new)


class _Excluded:
    """Pairs of (column, value) that do not occur together."""

    def __init__(self, sizes: Mapping[int, int]) -> None:
        self.sizes = sizes  # how many values each column has
        self.partners: dict[tuple[int, float], set[tuple[int, float]]] = defaultdict(set)

    def add(self, first: tuple[int, float], second: tuple[int, float]) -> bool:
        """Unless the two together already leave some third column no value. Returns whether it did."""
        lost = Counter(column for column, _ in self.partners[first] | self.partners[second])
        if any(count == self.sizes[c] for c, count in lost.items() if c not in (first[0], second[0])):
            return False
        self.partners[first].add(second)
        self.partners[second].add(first)
        return True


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
