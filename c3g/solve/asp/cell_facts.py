"""The facts for `cells.lp`: every test, effect and shift as cuts on the features' axes."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import count

import numpy as np

from c3g.causal.effects import WITH_EQUALITY, baseline, bound_of, shares_gap
from c3g.causal.model import codes_passing
from c3g.language.formulas import (
    MIRRORED,
    Changed,
    Formula,
    Missing,
    Operator,
    Relation,
    Sum,
    Term,
    Test,
)
from c3g.language.ground import Effect, combinations
from c3g.solve.asp.cells import MOST_PLACINGS, Axis, Point, constant, own_value
from c3g.solve.asp.facts import Facts
from c3g.solve.asp.grounding import GroundAtom
from c3g.solve.backend import Structure
from c3g.solve.query import Query
from c3g.solve.row_prices import unit_charges

MOST_COMBINATIONS = 16  # of the shifts on one feature, since each is a cut that moves with the row


def has_cells(query: Query) -> bool:
    """Whether every value that the models and rules compare with is known once the row is."""
    few_shifts = all(combinations(shifts, MOST_COMBINATIONS) for shifts in query.causal.shifts.values())
    return few_shifts and not (query.breakpoints.has_arithmetic or has_other_charges(query))


def has_other_charges(query: Query) -> bool:
    """Whether a charge is in proportion to something other than the length of one action."""
    charges, priced = query.causal.rules.charges, unit_charges(query)
    return any(charge.proportional and number not in priced for number, charge in enumerate(charges))


class CellFacts(Facts):
    """An effect on a number has a twin, which takes its place for a row that keeps a gap."""

    def __init__(self, structure: Structure, tests: Iterable[Formula] = ()) -> None:
        causal = structure.models[0].causal
        self.axes = {position: Axis(causal, position) for position in structure.relevant}
        super().__init__(structure, tests)
        self.twins: dict[Effect, int] = {}
        self._rule_numbers = count(len(self.rules))  # for twins, and for combinations of shifts
        for effect in causal.rules.effects:
            self._effect(effect)
        for axis in self.axes.values():
            self._shifts(axis)
            self._cells(axis)

    def row_inputs(self, rows: np.ndarray) -> dict[GroundAtom, np.ndarray]:
        inputs, untouched = super().row_inputs(rows), self.causal.truth(rows)
        for effect, twin in self.twins.items():
            has_gap = ~np.isnan(baseline(effect, untouched))
            undefined = np.isnan(bound_of(effect, untouched, untouched.column(effect.feature)))
            inputs["dropped", self.rules[effect]] = has_gap | undefined
            inputs["dropped", twin] = ~has_gap | undefined
        return inputs

    def _axis(self, name: str) -> Axis:
        return self.axes[self.causal.index[name]]

    def _test(self, test: Test) -> int:
        if isinstance(test, Relation):
            return self._relation(test)
        axis = self._axis(test.feature)
        if isinstance(test, Changed):
            axis.isolate_own_value()
            return self._node("on_change", axis.position)
        if isinstance(test, Missing):
            return self._node("negation", self._node("on_cut", axis.position, 0))
        if axis.feature.categories is not None:
            codes = codes_passing(axis.feature, test)
            return self._joined("any_of", [self._compared(axis, "=", constant(code)) for code in codes])
        if isinstance(test.value, str):
            return self._joined("any_of", [])
        return self._compared(axis, test.op, constant(float(test.value)))

    def _relation(self, test: Relation) -> int:
        """One new value against old ones is a cut that floats."""
        (new,) = (term for term in test.sum.terms if not term.was)
        old = tuple(Term(-t.coefficient / new.coefficient, t.feature, True) for t in test.sum.terms if t.was)
        point = Point(Sum(old, -test.sum.constant / new.coefficient))
        op = test.op if new.coefficient > 0 else MIRRORED[test.op]
        known = [self._node("negation", self._row_test(Missing(term.feature, was=True))) for term in old]
        return self._joined("all_of", [*known, self._compared(self._axis(new.feature), op, point)])

    def _compared(self, axis: Axis, op: Operator, point: Point) -> int:
        low = 0 if "<" in op else axis.cut(point, under=op != ">")
        parts = [self._node("on_cut", axis.position, low)]
        if ">" not in op:
            high = axis.cut(point, under=op == "<")
            parts.append(self._node("negation", self._node("on_cut", axis.position, high)))
        return self._joined("all_of", parts)

    def _effect(self, effect: Effect) -> None:
        axis, bound = self._axis(effect.feature), effect.bound
        point = Point(bound) if isinstance(bound, Sum) else constant(axis.feature.codes[bound])
        self._bound(self.rules[effect], axis, effect.op, point)
        if axis.feature.categories is None:
            twin = self.twins[effect] = next(self._rule_numbers)
            self.add("effect", twin, axis.position, self.formulas[effect.body])
            # The bound reads only old values, so a row that keeps its own gap is bounded by its own value.
            kept = point._replace(gap_of=effect) if shares_gap(effect) else own_value(axis.feature)
            self._bound(twin, axis, WITH_EQUALITY[effect.op], kept)

    def _bound(self, effect: int, axis: Axis, op: Operator, point: Point) -> None:
        if "<" not in op:
            self.add("floor", effect, axis.position, axis.cut(point, under=op != ">"))
        if ">" not in op:
            self.add("ceiling", effect, axis.position, axis.cut(point, under=op == "<"))
        landing = point._replace(step={">": 1, "<": -1}.get(op, 0))
        if "<" in op:
            self.add("lands_under", effect, axis.position, axis.cut(landing))
        else:
            self.add("lands_over", effect, axis.position, axis.cut(landing, under=True))
        # Only a shift can make the row's own value fail a bound that stands on it.
        can_push = landing != own_value(axis.feature) or axis.position in self.causal.shifts
        if op != "=" and can_push:
            axis.origins[effect] = landing

    def _shifts(self, axis: Axis) -> None:
        shifts = self.causal.shifts.get(axis.position, [])
        for chosen in filter(None, combinations(shifts, MOST_PLACINGS) or ()):
            number, point = next(self._rule_numbers), own_value(axis.feature)._replace(shifts=chosen)
            self.add("combination", number, axis.position, axis.cut(point, under=True))
            for shift in chosen:
                self.add("includes", number, self.rules[shift])
            axis.origins[number] = point

    def _cells(self, axis: Axis) -> None:
        feature, position = axis.feature, axis.position
        if position in self.causal.shifts or self.structure.aim != "cheapest":
            axis.isolate_own_value()
        if self.structure.aim != "cheapest":
            # An action that crosses no threshold counts here, so wherever one can start gets its own cell.
            for origin in axis.origins.values():
                axis.isolate(origin)
        if position in self.causal.affected:
            for declared in feature.declared("range") if feature.categories is None else ():
                axis.cut(constant(float(declared.arguments[0])), under=True)
                axis.cut(constant(float(declared.arguments[1])))
            if feature.levels:
                axis.cut(constant(feature.levels - 1))

        size, floating = len(axis.cuts), len(axis.floating)
        self.add("cell", position, f"0..{size}")
        # NaN sorts last, so the fixed cuts come first, in order.
        for rank, cut in enumerate(np.argsort(axis.fixed_values).tolist(), start=1):
            if not floating:
                self.add("position", position, cut, rank)
            elif rank <= size - floating:
                self.add("may_fall_at", position, cut, f"{rank}..{rank + floating}")
            else:
                self.add("may_fall_at", position, cut, f"1..{size}")
        if not feature.unordered:
            for name in ("old", *axis.origins):
                self.add("origin", position, name)
