"""Minimises over a MILP whose integers count steps, and so may have millions of values.

HiGHS is slow on such wide integers. Reduced-cost fixing narrows them first.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from c3g.solve.budget import Budget
from c3g.solve.milp.comparisons import Milp
from c3g.solve.milp.expression import Affine
from c3g.solve.milp.formulation import LinearConstraint
from c3g.solve.milp.highs import GAP, NO_POINT, HighsCall, HighsResult, Ranges

# Heuristics that pay only in a large program.
SUB_MIPS = ("mip_heuristic_run_rens", "mip_heuristic_run_rins", "mip_heuristic_run_root_reduced_cost")
LARGE = 1500  # variables
BRIEFLY = {"mip_max_nodes": 100}  # counted, not timed, so that every run gives the same answer
LIMIT_SCALE = 1e3  # so that a limit on an objective holds to well within the tolerance
WIDE = 200  # HiGHS spends about a millisecond on each integer with more values than this
MANY_WIDE = 8
# Where a narrow band holds no whole point, HiGHS walks along it a step at a time without a look at the clock.
LONGEST_WALK = 2e6  # the longest range times the number of wide integers
NEAR = 1000  # steps


class LpOptimum(NamedTuple):
    point: np.ndarray
    value: float
    reduced_costs: np.ndarray  # of the integers

    def reduced_cost_fixing(self, most: float) -> Ranges:
        """Ranges that hold every point whose objective is `most` or less."""
        rates = np.maximum(np.abs(self.reduced_costs), 1e-11)
        room, start = np.floor((max(most - self.value, 0.0) + GAP) * 1.01 / rates), np.rint(self.point)
        return Ranges(
            np.where(self.reduced_costs < -1e-11, start - room, -np.inf),
            np.where(self.reduced_costs > 1e-11, start + room, np.inf),
        )


class MilpSolver:
    """Solves the MILP as it stands at each call."""

    def __init__(self, milp: Milp, budget: Budget) -> None:
        self.milp, self.budget = milp, budget
        self.large = len(milp.low) >= LARGE
        self._fixed: list[Ranges] = []
        self._relaxations: dict[Affine, tuple[int, LpOptimum | None]] = {}  # with the number of rows then

    def minimise(self, objective: Affine, cutoff: float, start: np.ndarray | None) -> HighsResult:
        """`cutoff` is a value that is known to be reached, at the point `start` if that is given."""
        if not self.has_many_wide() or (relaxed := self.lp_relaxation(objective)) is None:
            return self.within(objective, None, start)
        guessed = cutoff == np.inf
        if guessed:
            # The optimum is mostly a few steps from the LP's, where most integers have no room.
            wide = self._wide()
            dearest = max((abs(w) for variable, w in objective.terms.items() if wide[variable]), default=0.0)
            guess = relaxed.value + dearest + 1e-4
            start, bound, proved = self.within(objective, relaxed.reduced_cost_fixing(guess), start)
            cutoff = np.inf if start is None else objective.at(start)
            if cutoff <= guess or not proved or self.budget.exhausted:
                return HighsResult(start, max(min(bound, guess), relaxed.value), proved and cutoff <= guess)
        point, bound, proved = self.within(objective, relaxed.reduced_cost_fixing(cutoff), start)
        if guessed and start is not None and (point is None or objective.at(point) > cutoff):
            point = start
        return HighsResult(point, max(min(bound, cutoff), relaxed.value), proved)

    def within(
        self, objective: Affine, ranges: Ranges | None, start: np.ndarray | None = None, briefly: bool = False
    ) -> HighsResult:
        milp, options = self.milp, BRIEFLY if briefly else {}
        if milp.impossible or not milp.low:
            return NO_POINT if milp.impossible else HighsResult(np.empty(0), objective.constant, True)
        low, high = ranges = self._narrowed(ranges)
        integer = np.array(milp.integer, dtype=bool)
        lengths = np.where(integer & (high - low > WIDE), high - low, 0.0)
        wide = lengths > 0
        if lengths.max() * wide.sum() <= LONGEST_WALK or not (milp.inexact or self.large):
            return self._solve(self._call(objective, ranges, integer), options, start)
        # The bound comes from letting the wide integers be fractions, and a point from near that optimum.
        # A small program can afford to keep all but the widest whole, and that mostly closes the gap.
        fractions = wide if self.large else lengths * wide.sum() > LONGEST_WALK
        rough = self._solve(self._call(objective, ranges, integer & ~fractions), options, start, share=0.75)
        if rough.point is None:
            return rough
        least, most = self.around(rough.point, NEAR)
        near = Ranges(
            np.maximum(low, np.where(wide, least, low)), np.minimum(high, np.where(wide, most, high))
        )
        return rough._replace(point=self._solve(self._call(objective, near, integer), BRIEFLY).point)

    def in_fractions(self, objective: Affine) -> HighsResult:
        """The optimum if the wide integers may be fractions, which HiGHS finds ten times as fast."""
        if self.milp.impossible:
            return NO_POINT
        narrow = np.array(self.milp.integer) & ~self._wide()
        return self._solve(self._call(objective, self._narrowed(None), narrow), {})

    def best_subject_to(
        self, more: list[LinearConstraint], objective: Affine, ranges: Ranges | None = None, gap: float = GAP
    ) -> np.ndarray | None:
        """A point that meets `more` constraints too, sought briefly."""
        call = self._call(objective, self._narrowed(ranges), np.array(self.milp.integer))
        call.constraints += more
        return self._solve(call, BRIEFLY | {"mip_abs_gap": gap * call.scale}).point

    def around(self, point: np.ndarray, steps: float = np.inf) -> Ranges:
        """The wide integers that are not 0 at the point stay within `steps` of it, and the others stay 0."""
        wide = self._wide()[: len(point)]
        room = np.where(wide, np.where(np.abs(point) < 1e-6, 0.0, steps), np.inf)
        return Ranges(np.rint(point) - room, np.rint(point) + room)

    def lp_relaxation(self, objective: Affine) -> LpOptimum | None:
        rows, found = self._relaxations.get(objective, (-1, None))
        if rows != len(self.milp.rows):
            call = self._call(objective, self._narrowed(None), np.zeros(len(self.milp.low), bool))
            point, value, _ = call.run(self.budget, {})
            found = None if point is None else LpOptimum(point, value, call.reduced_costs * self.milp.integer)
            self._relaxations[objective] = len(self.milp.rows), found
        return None if self.milp.impossible else found

    def hold(self, objective: Affine, most: float) -> None:
        """From now on, the objective may not pass this value."""
        self.milp.constrain((objective - most) * LIMIT_SCALE, high=0.0)
        if (relaxed := self._relaxations.get(objective, (0, None))[1]) is not None:
            self._fixed.append(relaxed.reduced_cost_fixing(most))

    def has_many_wide(self) -> bool:
        return bool(self._wide().sum() >= MANY_WIDE)

    def has_wide(self) -> bool:
        return bool(self._wide().any())

    def _wide(self) -> np.ndarray:
        low, high = self._narrowed(None)
        return np.array(self.milp.integer, dtype=bool) & (high - low > WIDE)

    def _narrowed(self, ranges: Ranges | None) -> Ranges:
        low, high = np.array(self.milp.low, dtype=float), np.array(self.milp.high, dtype=float)
        for least, most in self._fixed if ranges is None else [*self._fixed, ranges]:
            older = slice(len(least))
            low[older], high[older] = np.maximum(low[older], least), np.minimum(high[older], most)
        return Ranges(low, high)

    def _call(self, objective: Affine, ranges: Ranges, integer: np.ndarray) -> HighsCall:
        low, high = self.milp.bounds(Affine(objective.terms))
        return HighsCall(objective, high - low, self.milp.all_rows(), ranges, integer)

    def _solve(
        self,
        call: HighsCall,
        options: Mapping[str, float],
        start: np.ndarray | None = None,
        share: float = 1.0,
    ) -> HighsResult:
        result = call.run(self.budget.share(share), {**dict.fromkeys(SUB_MIPS, self.large), **options}, start)
        if result.point is None:
            return result
        return result._replace(point=np.where(self.milp.integral, np.rint(result.point), result.point))
