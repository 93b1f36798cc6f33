"""The breakpoints of each number: the values at which a rule or a model can change its verdict.

Between two neighbouring breakpoints lies a cell, whose values all behave alike. A number that arithmetic
links to others has no such cells, since any of its values can matter.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from c3g.causal import grid
from c3g.causal.effects import baseline, keeping_gap, shares_gap
from c3g.causal.feature import Feature
from c3g.causal.intervention import Intervention
from c3g.causal.model import CausalModel
from c3g.language.formulas import Compare, Formula, Relation, Sum, Term, walk

NEIGHBOURS = np.array([-1, 0, 1, 2])  # steps around a point: enough for a strict bound and for rounding noise
ENDLESS = 1e30  # a constant past this stands for infinity
MOST_STEPS = 1e12  # from 0 to the furthest constant: finer steps would be lost in rounding


class Breakpoints:
    """Of the causal rules, and of the models' `decisions`, tree `splits` and features with `slopes`."""

    def __init__(
        self,
        causal: CausalModel,
        decisions: Sequence[Formula] = (),
        splits: Sequence[Formula] = (),
        slopes: Collection[str] = (),
    ) -> None:
        self.causal, self._slopes = causal, set(slopes)
        self._bodies, self._splits = [*causal.bodies, *decisions], splits
        self._starts: dict[tuple[str, float], np.ndarray] = {}

        # Each rule that does arithmetic compares one of these sums with 0.
        self._relations = [test.sum for test in walk(self._bodies) if isinstance(test, Relation)]
        self._gaps = [
            replace(effect.bound, terms=(Term(-1.0, effect.feature), *effect.bound.terms))
            for effect in causal.rules.effects
            if isinstance(effect.bound, Sum)
        ]

        self.linked = set(slopes)  # the names of the numbers that have no cells
        self._roots: dict[str, list[Sum]] = defaultdict(list)  # breakpoints, as sums of old values
        for total in (*self._relations, *self._gaps):
            unknowns = _new_terms(total)
            if total.nonlinear:
                self.linked.update(_new_values(total))
            elif len(unknowns) == 1:
                self._roots[unknowns[0].feature].append(_solved(total, unknowns[0]))
            else:
                self.linked.update(term.feature for term in unknowns)
        # The numbers in the nonlinear sums, between whose breakpoints a verdict may still come and go.
        sums = *self._relations, *self._gaps, *(shift.amount for shift in causal.rules.shifts)
        self.curved = {name for total in sums if total.nonlinear for name, _ in total.reads()}
        # Whether any sum reads a new value, besides the one that it bounds or shifts.
        self.has_arithmetic = (
            bool(self.linked) or causal.is_nonlinear or any(_new_terms(s.amount) for s in causal.rules.shifts)
        )
        for shift in causal.rules.shifts:
            self.linked.update([shift.feature], _new_values(shift.amount))

    def reaches_a_curve(self, position: int) -> bool:
        """Whether a change of this feature can change a nonlinear sum."""
        reached = self.causal.downstream([position]) if self.curved else ()
        return any(self.causal.names[each] in self.curved for each in reached)

    def constants(self, name: str) -> np.ndarray:
        """In order, the numbers that the feature's new value is compared with."""
        return self._constants.get(name, np.empty(0))

    def points(self, name: str, row: np.ndarray) -> np.ndarray:
        """The other breakpoints: the row's own value, and where effects and tests of old values stand."""
        index = self.causal.index
        points = [row[index[name]]]
        for root in self._roots.get(name, ()):
            points.append(sum((t.coefficient * row[index[t.feature]] for t in root.terms), root.constant))
        for effect in self.causal.effects.get(index[name], ()):
            if name not in self.linked and isinstance(effect.bound, Sum) and shares_gap(effect):
                untouched = self.causal.truth(row[None])
                bound = untouched.total(effect.bound)[0]
                points.append(keeping_gap(bound, baseline(effect, untouched), untouched.column(name))[0])
        return np.array(points)

    def fixed_starts(self, feature: Feature) -> np.ndarray:
        """In order, the first step of each cell that the constants make."""
        key = feature.name, feature.step
        if key not in self._starts:
            firsts = self._firsts.get(feature.name, np.empty(0))
            self._starts[key] = np.unique(grid.round_up(firsts, feature.step))
        return self._starts[key]

    def starts(self, feature: Feature, row: np.ndarray) -> np.ndarray:
        """In order, the multiples of the step that may behave unlike the one before them, for this row."""
        near = steps_around(self.points(feature.name, row), feature.step)
        starts = np.union1d(near, self.fixed_starts(feature))
        return starts[np.isfinite(starts)]

    def separating_step(self, name: str, step: float) -> float | None:
        """`step`, divided by 10 until it has a multiple in every cell of the constants; else None."""
        if name in self.linked:
            return None
        firsts = self._firsts.get(name, np.empty(0))
        firsts = firsts[np.abs(firsts) < ENDLESS]
        while not np.diff(grid.round_up(firsts, step)).all():
            step = float(f"{step / 10:.12g}")
            if step * MOST_STEPS < max(np.abs(firsts).max(), 1e-9):
                return None
        return step

    def signs(self, done: Intervention) -> np.ndarray:
        """(interventions, tests): the side of every breakpoint that each of one row's new states is on.

        Under piecewise linear rules, two values of one action that have the same signs lie in one
        piece, with all the values between them. This holds for linked numbers too.
        """
        signs = [done.admissible, *(done.after[:, position] for position in self._rounded)]
        for position in np.flatnonzero(done.changed.any(axis=0)).tolist():
            feature, after = self.causal.features[position], done.after[:, position]
            if feature.categories is not None:
                signs.append(after)
            else:
                constants = np.union1d(self.constants(feature.name), feature.range)
                signs.append(constants.searchsorted(after) + constants.searchsorted(after, "right"))
                signs.append(np.sign(after - done.before[:, position]))
        # A row that breaks an effect keeps its gap, so that is a breakpoint too.
        untouched = self.causal.truth(done.before[:1])
        kept = [Sum(gap.terms, gap.constant - untouched.total(gap)[0][0]) for gap in self._gaps]
        for total in (*self._relations, *self._gaps, *kept):
            value, noise = done.truth.total(total)
            signs.append(np.sign(value) * (np.abs(value) > noise))
        return np.nan_to_num(np.column_stack(signs), nan=-2)

    @cached_property
    def _tests(self) -> dict[str, list[Compare]]:
        tests = defaultdict(list)
        for test in walk([*self._bodies, *self._splits]):
            if isinstance(test, Compare) and not test.was and not isinstance(test.value, str):
                tests[test.feature].append(test)
        return tests

    @cached_property
    def _constants(self) -> dict[str, np.ndarray]:
        return {name: np.unique([float(t.value) for t in tests]) for name, tests in self._tests.items()}

    @cached_property
    def _firsts(self) -> dict[str, np.ndarray]:
        return {name: first_values(tests) for name, tests in self._tests.items()}

    @cached_property
    def _rounded(self) -> list[int]:
        """Numbers that are rounded to a step and then added to others: each step is a piece of its own."""
        rules = self.causal.rules
        rounded = {shift.feature for shift in rules.shifts if shift.amount.terms}
        for effect in rules.effects:
            if effect.op in ("<", ">") and isinstance(effect.bound, Sum) and effect.bound.terms:
                rounded.add(effect.feature)
        summed = set(self._slopes)
        for total in (*self._relations, *self._gaps, *(shift.amount for shift in rules.shifts)):
            if len(unknowns := _new_terms(total)) > 1:
                summed.update(term.feature for term in unknowns)
        return [self.causal.index[name] for name in sorted(rounded & summed)]


def first_values(tests: Iterable[Compare]) -> np.ndarray:
    """In order, the floats on which one of the tests differs from the float before."""
    tests = [test for test in tests if not isinstance(test.value, str)]
    above = np.array([test.value for test in tests if test.op in ("=", ">", "<=")], dtype=float)
    at = np.array([test.value for test in tests if test.op in ("=", "<", ">=")], dtype=float)
    return np.union1d(np.nextafter(above, np.inf), at)


def steps_around(points: np.ndarray, step: float) -> np.ndarray:
    """The multiples of `step` next to each point, on both sides."""
    counts = np.rint(points / step)[:, None]
    stride = np.maximum(1, np.spacing(np.abs(counts)))  # among very large numbers, the next float is further
    return grid.multiple(counts + stride * NEIGHBOURS, step).ravel()


def _new_terms(total: Sum) -> list[Term]:
    return [term for term in total.terms if not term.was]


def _new_values(total: Sum) -> list[str]:
    return [name for name, was in total.reads() if not was]


def _solved(total: Sum, unknown: Term) -> Sum:
    """The value of the one unknown that makes the sum 0."""
    scale = -unknown.coefficient
    olds = tuple(Term(term.coefficient / scale, term.feature, True) for term in total.terms if term.was)
    return Sum(olds, total.constant / scale)
