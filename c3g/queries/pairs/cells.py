"""One feature's cells for `asp/pairs.lp`: of its old value, its new value and their difference."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise, product
from typing import Literal, TypeAlias

import numpy as np

from c3g.causal import grid
from c3g.causal.breakpoints import first_values
from c3g.causal.domains import common_step, extent
from c3g.causal.feature import Feature
from c3g.causal.model import codes_passing
from c3g.language.evaluate import OPERATORS, passes
from c3g.language.formulas import MIRRORED, Compare, Relation
from c3g.results.pairs import OneOf, Span

Side: TypeAlias = Literal["was", "now", "move"]
Ends: TypeAlias = tuple[int, int]


class PairCells:
    """A cell is the steps between two ends, or one value that an effect lands on. Ends are in `unit`s."""

    def __init__(
        self, feature: Feature, tests: Sequence[Compare | Relation], landings: Collection[float]
    ) -> None:
        self.feature = feature
        self.number = feature.categories is None
        step = feature.step if self.number else 1.0
        moves = [0.0, *(_move(test) for test in tests if isinstance(test, Relation))]
        self.unit = common_step(step, *moves, *landings)
        self.step = self._units(step)
        low, high = extent(feature)
        if self.number:
            # A cell starts at each of these. Effects may carry a value beyond where anybody starts.
            margin = max(map(abs, moves))
            firsts = [grid.round_up(end, step) for end in (low - margin, low)]
            firsts += [grid.step_above(end, step) for end in (high, high + margin)]
            compared = first_values(test for test in tests if isinstance(test, Compare))
            firsts += np.clip(grid.round_up(compared, step), firsts[0], firsts[3]).tolist()
        else:
            firsts = list(range(int(high) + 2))
        cells = [(a, b - self.step) for a, b in pairwise(sorted(set(map(self._units, firsts))))]
        points = {u for u in map(self._units, landings) if not any(self._holds(cell, u) for cell in cells)}
        after = sorted([*cells, *((point, point) for point in points)])
        widest = after[-1][1] - after[0][0] + 1 if after else 1
        move_starts = {-widest, widest + 1, *(self._units(move) + way for move in moves for way in (0, 1))}
        self.cells: dict[Side, list[Ends]] = {
            "was": [cell for cell in cells if low <= self._value(cell[0]) <= high],
            "now": after,
            "move": [(0, 0), (1, 1)]
            if feature.unordered
            else [(a, b - 1) for a, b in pairwise(sorted(move_starts))],
        }
        self.still = self.cells["move"].index((0, 0))

    def passing(self, test: Compare | Relation) -> tuple[Side, list[int]]:
        """The cells in which a test holds."""
        if isinstance(test, Relation):
            (slope,) = (term.coefficient for term in test.sum.terms if not term.was)
            holds, move = OPERATORS[test.op if slope > 0 else MIRRORED[test.op]], self._units(_move(test))
            return "move", [cell for cell, ends in enumerate(self.cells["move"]) if holds(ends[0], move)]
        side: Side = "was" if test.was else "now"
        if not self.number:
            return side, [code for code in codes_passing(self.feature, test) if code < len(self.cells[side])]
        return side, [
            cell for cell, ends in enumerate(self.cells[side]) if passes(self._value(ends[0]), test)
        ]

    def consistent(
        self, chosen: Mapping[Side, Collection[int]]
    ) -> Iterator[tuple[tuple[int, int, int], list[Ends]]]:
        """Each (was, now, move) of cells that some two values satisfy, with the ends of those that do."""
        for was, now, move in product(chosen["was"], chosen["now"], chosen["move"]):
            (a, b), (c, d), (low, high) = (
                self.cells["was"][was],
                self.cells["now"][now],
                self.cells["move"][move],
            )
            # The differences run from c - b to d - a, a step apart.
            least = max(c - b, low + (c - b - low) % self.step)
            most = min(d - a, high - (high - d + a) % self.step)
            if least <= most:
                ends = [(max(a, c - most), min(b, d - least)), (max(c, a + least), min(d, b + most))]
                yield (was, now, move), [*ends, (least, most)]

    def described(
        self, chosen: Mapping[Side, Collection[int]]
    ) -> tuple[Span | OneOf, Span | OneOf, Span | None]:
        """The old and the new values, and the limits on their difference that those do not imply."""
        if self.feature.unordered:
            old, new = set(chosen["was"]), set(chosen["now"])
            if self.still in chosen["move"]:
                return self._one_of(old), self._one_of(old), None
            return (
                self._one_of(old - new if len(new) == 1 else old),
                self._one_of(new - old if len(old) == 1 else new),
                None,
            )
        cells, ends = zip(*self.consistent(chosen), strict=True)
        was, now, move = (
            (min(e[0] for e in side), max(e[1] for e in side)) for side in zip(*ends, strict=True)
        )
        least, most = now[0] - was[1] or self.step, now[1] - was[0] or -self.step
        binds = self.still not in chosen["move"] and (move[0] > least or move[1] < most)
        by = Span(*map(self._shown, move)) if binds else None
        if self.number:
            return Span(*map(self._shown, was)), Span(*map(self._shown, now)), by
        return self._one_of({each[0] for each in cells}), self._one_of({each[1] for each in cells}), by

    def _one_of(self, codes: Collection[int]) -> OneOf:
        others = set(range(len(self.cells["was"]))).difference(codes)
        return OneOf(*(tuple(map(self.feature.decode, sorted(each))) for each in (codes, others)))

    def _holds(self, cell: Ends, units: int) -> bool:
        return cell[0] <= units <= cell[1] and units % self.step == 0

    def _units(self, value: float) -> int:
        return round(float(value) / self.unit)

    def _value(self, units: int) -> float:
        return float(grid.multiple(units, self.unit))

    def _shown(self, units: int) -> float:
        return self.feature.decode(self._value(units)) if self.number else units


def _move(test: Relation) -> float:
    """The difference at which a test of one feature's change turns."""
    (slope,) = (term.coefficient for term in test.sum.terms if not term.was)
    return -test.sum.constant / slope
