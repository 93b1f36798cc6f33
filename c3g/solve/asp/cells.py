"""The cuts on a feature's axis, and the cells that they make for one row."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from c3g.causal import grid
from c3g.causal.effects import baseline, keeping_gap, shifted_by
from c3g.causal.feature import Feature
from c3g.causal.model import CausalModel
from c3g.errors import C3GError
from c3g.language.formulas import Sum, Term
from c3g.language.ground import Effect, Shift


class Point(NamedTuple):
    """A value that old values alone decide; with `step` 1 or -1, the next step above or below it."""

    at: Sum
    step: int = 0
    gap_of: Effect | None = None  # adds the gap that the row keeps under this effect
    shifts: tuple[Shift, ...] = ()  # adds their amounts


class Cut(NamedTuple):
    """Parts the values up to a point from those over it. With `under`, the point itself is over the cut."""

    point: Point
    under: bool = False


def constant(value: float) -> Point:
    return Point(Sum((), float(value)))


def own_value(feature: Feature) -> Point:
    return Point(Sum((Term(1.0, feature.name, was=True),)))


PRESENT = Cut(constant(-np.inf))  # only a missing value is not over it
MOST_PLACINGS = 500_000  # the ground program grows with this


@dataclass(eq=False)
class Axis:
    """Collects one feature's cuts while the facts are written. A cut that moves with the row floats."""

    causal: CausalModel
    position: int
    cuts: dict[Cut, int] = field(default_factory=lambda: {PRESENT: 0})
    floating: list[Cut] = field(default_factory=list)
    origins: dict[int, Point] = field(default_factory=dict)  # where effects and shifts can leave it

    @property
    def feature(self) -> Feature:
        return self.causal.features[self.position]

    def cut(self, point: Point, under: bool = False) -> int:
        """The cut's number on this axis."""
        cut = Cut(point, under)
        if not point.at.terms:
            value = self._stepped(point.at.constant, point.step)
            if under:
                value = grid.just_below(value) if self.feature.categories is None else value - 1
            cut = PRESENT if self.feature.categories is not None and value < 0 else Cut(constant(value))
        if cut not in self.cuts:
            self.cuts[cut] = len(self.cuts)
            if cut.point.at.terms:
                self.floating.append(cut)
            self._check_size()
        return self.cuts[cut]

    def isolate(self, point: Point) -> None:
        """Gives the point a cell of its own."""
        self.cut(point, under=True)
        self.cut(point)

    def isolate_own_value(self) -> None:
        """So that every change, however small, is a move to another cell."""
        if self.feature.categories is None:
            self.isolate(own_value(self.feature))
        for code in range(len(self.feature.categories or ()) - 1):
            self.cut(constant(code))

    @cached_property
    def reads(self) -> list[int]:
        """The features whose old values decide this axis's cells and where it starts."""
        others = {self.causal.index[term.feature] for cut in self.floating for term in cut.point.at.terms}
        if any(cut.point.gap_of or cut.point.shifts for cut in self.floating):
            others |= self.causal.causes[self.position]
        return [self.position, *sorted(others - {self.position})]

    @cached_property
    def fixed_values(self) -> np.ndarray:
        """Each cut's value by its number; NaN where it floats."""
        return np.array([np.nan if cut.point.at.terms else cut.point.at.constant for cut in self.cuts])

    def value(self, point: Point, row: np.ndarray) -> float:
        """NaN where it depends on a missing value."""
        if not point.at.terms:
            return self._stepped(point.at.constant, point.step)
        own = row[self.position : self.position + 1]
        if point._replace(step=0) == own_value(self.feature):
            return self._stepped(own[0], point.step)
        untouched = self.causal.truth(row[None])
        if point.shifts:
            amounts = [np.nan_to_num(untouched.total(shift.amount)) for shift in point.shifts]
            return float(shifted_by(self.feature, own, *np.sum(amounts, axis=0))[0])
        value = untouched.value(point.at, near=own)
        if point.gap_of is not None:
            value = keeping_gap(value, baseline(point.gap_of, untouched), own)
        return self._stepped(value[0], point.step)

    def cells(self, row: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The distinct cut values in order, and each cut's position. Cell P is (edges[P - 1], edges[P]]."""
        return self._cells(row) if self.floating else self._fixed_cells

    @cached_property
    def _fixed_cells(self) -> tuple[np.ndarray, np.ndarray]:
        return self._cells(np.empty(0))

    def _cells(self, row: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values = self.fixed_values.copy()
        for cut in self.floating:
            value = self.value(cut.point, row)
            if cut.under:
                value = grid.just_below(value)
            values[self.cuts[cut]] = -np.inf if math.isnan(value) else value
        edges = np.unique(values)
        return edges, np.searchsorted(edges, values) + 1

    def _check_size(self) -> None:
        if len(self.cuts) * (1 + len(self.floating) + len(self.origins)) > MOST_PLACINGS:
            raise C3GError(
                f"The rules say too much about {self.feature.name!r}: its thresholds, times its effects "
                f"and its tests against old values, pass the limit of {MOST_PLACINGS:,}. "
                "State them more coarsely."
            )

    def _stepped(self, value: float, step: int) -> float:
        if not step:
            return float(value)
        return float((grid.step_above if step > 0 else grid.step_below)(value, self.feature.step))


def cell_of(edges: np.ndarray, value: float) -> int:
    return 0 if math.isnan(value) else int(edges.searchsorted(value))
