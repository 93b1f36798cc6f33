"""Drives HiGHS."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import highspy
import numpy as np

from c3g.solve.milp.comparisons import Arithmetic
from c3g.solve.milp.linear import Linear
from c3g.solve.milp.program import Row
from c3g.solve.milp.running import Run

GAP = 5e-7  # an objective is proved to this
SCALE = 1e5  # a single step can cost less than the solver's own tolerances
OPTIONS: dict[str, float | str] = {
    "output_flag": False,
    "parallel": "off",
    "threads": 1,
    "mip_rel_gap": 0.0,
    "mip_abs_gap": GAP * SCALE,
    "mip_feasibility_tolerance": 1e-8,  # a flag that is off must not let a million steps leak through
    "small_matrix_value": 1e-12,
    "mip_heuristic_run_feasibility_jump": False,
}
# Heuristics that pay only in a large program.
SUB_SEARCHES = ("mip_heuristic_run_rens", "mip_heuristic_run_rins", "mip_heuristic_run_root_reduced_cost")
LARGE = 1500  # variables
# Where a narrow band holds no whole point, HiGHS walks along it a step at a time without a look at the clock.
LONGEST_WALK = 2e6  # the longest range times the number of wide integers
NEAR = 1000  # steps
SPARE, SPARE_REACH = 4, 20
BRIEFLY: dict[str, float] = {
    "mip_max_nodes": 100
}  # counted, not timed, so that every run gives the same answer
WIDE = 200  # HiGHS spends about a millisecond on each integer with more values than this
MANY_WIDE = 8
Status = highspy.HighsModelStatus


class Solution(NamedTuple):
    point: np.ndarray | None  # the best found
    bound: float  # no point has a smaller objective; infinite if there is none
    proved: bool


NOTHING, NO_NEWS = Solution(None, np.inf, True), Solution(None, -np.inf, False)


class Box(NamedTuple):
    """Ranges for the variables that there were when it was made."""

    low: np.ndarray
    high: np.ndarray


class Fractional(NamedTuple):
    """The optimum when no variable need be whole, and how fast moving each integer makes it worse."""

    point: np.ndarray
    value: float
    slopes: np.ndarray

    def box(self, most: float) -> Box:
        """Holds every point whose objective is `most` or less."""
        room = np.floor((max(most - self.value, 0.0) + GAP) * 1.01 / np.maximum(np.abs(self.slopes), 1e-11))
        start = np.rint(self.point)
        return Box(
            np.where(self.slopes < -1e-11, start - room, -np.inf),
            np.where(self.slopes > 1e-11, start + room, np.inf),
        )


class Highs:
    """Solves a program as it stands at each call. `deadline` is by time.monotonic."""

    def __init__(self, program: Arithmetic, deadline: float) -> None:
        self.program, self.deadline = program, deadline
        self.large = len(program.low) >= LARGE
        self._held: list[Box] = []
        self._fractionals: dict[Linear, tuple[int, Fractional | None]] = {}  # with the number of rows then

    def minimise(
        self,
        objective: Linear,
        enough: float = np.inf,
        start: np.ndarray | None = None,
        briefly: bool = False,
    ) -> Solution:
        """`enough` is a value that is known to be reached, at the point `start` if that is given."""
        if not self.has_many_wide() or (fractional := self.fractional(objective)) is None:
            return self.within(objective, None, start, briefly)
        guessed = enough == np.inf
        if guessed:
            # The optimum is mostly a few steps from the fractional one, where most integers have no room.
            wide = self.wide()
            dearest = max((abs(w) for variable, w in objective.terms.items() if wide[variable]), default=0.0)
            guess = fractional.value + dearest + 1e-4
            start, bound, proved = self.within(objective, fractional.box(guess), start, briefly)
            enough = np.inf if start is None else objective.at(start)
            if enough <= guess or not proved:
                return Solution(start, max(min(bound, guess), fractional.value), proved)
        point, bound, proved = self.within(objective, fractional.box(enough), start, briefly)
        if guessed and (point is None or objective.at(point) > enough):
            point = start if enough < np.inf else point
        return Solution(point, max(min(bound, enough), fractional.value), proved)

    def within(
        self, objective: Linear, box: Box | None, start: np.ndarray | None = None, briefly: bool = False
    ) -> Solution:
        program = self.program
        if program.impossible or not program.low:
            return NOTHING if program.impossible else Solution(np.empty(0), objective.constant, True)
        low, high = self._ranges(box)
        integer = np.array(program.integer, dtype=bool)
        wide = integer & (high - low > WIDE)
        if (
            not (program.loose or self.large)
            or (high - low)[wide].max(initial=0) * wide.sum() <= LONGEST_WALK
        ):
            return self._solve(objective, Box(low, high), integer, start, briefly)
        rough = self._solve(objective, Box(low, high), integer & ~wide, start, briefly, share=0.75)
        if rough.point is None:
            return rough
        least, most = self.around(rough.point, NEAR)
        near = Box(np.maximum(low, np.where(wide, least, low)), np.minimum(high, np.where(wide, most, high)))
        return rough._replace(point=self._solve(objective, near, integer, None, briefly=True).point)

    def clearly(self, objective: Linear, box: Box, enough: float) -> np.ndarray | None:
        """A point that the model's rounding cannot spoil, sought briefly and no further than `enough`."""
        target = {"objective_target": (enough - objective.constant) * self._scale(objective)}
        run = self._run(
            objective, box, np.array(self.program.integer), self.program.clear, options=BRIEFLY | target
        )
        return None if run is None else self._point(run)

    def around(self, point: np.ndarray, steps: float = np.inf) -> Box:
        """The wide integers that are not 0 at the point stay within `steps` of it, and the others stay 0.

        The few that weigh least in loose comparisons stay free, to take up what rounding leaves over.
        """
        wide = self.wide()[: len(point)]
        room = np.where(wide, np.where(np.abs(point) < 1e-6, 0.0, steps), np.inf)
        weights = {v: abs(w) for each in self.program.loose for v, w in each.excess.terms.items()}
        spare = sorted((v for v in np.flatnonzero(wide).tolist() if v in weights), key=weights.__getitem__)
        room[spare[:SPARE]] = steps * SPARE_REACH
        return Box(np.rint(point) - room, np.rint(point) + room)

    def _solve(
        self,
        objective: Linear,
        box: Box,
        integer: np.ndarray,
        start: np.ndarray | None,
        briefly: bool,
        share: float = 1.0,
    ) -> Solution:
        run = self._run(objective, box, integer, (), start, BRIEFLY if briefly else {}, share)
        if run is None:
            return NO_NEWS
        point, scale = self._point(run), self._scale(objective)
        if not run.ended:
            return Solution(point, run.bound / scale + objective.constant, False)
        status, info = run.solver.getModelStatus(), run.solver.getInfo()
        if status not in (Status.kOptimal, Status.kTimeLimit, Status.kSolutionLimit):
            return NOTHING if status == Status.kInfeasible else NO_NEWS
        if not integer.any():  # HiGHS then keeps no bound
            return (
                Solution(point, objective.at(point), True)
                if point is not None and status == Status.kOptimal
                else NO_NEWS
            )
        return Solution(point, info.mip_dual_bound / scale + objective.constant, status == Status.kOptimal)

    def _point(self, run: Run) -> np.ndarray | None:
        values = run.point
        if run.ended:
            feasible = run.solver.getInfo().primal_solution_status == highspy.kSolutionStatusFeasible
            values = np.array(run.solver.getSolution().col_value) if feasible else None
        return None if values is None else np.where(self.program.whole, np.rint(values), values)

    def fractional(self, objective: Linear) -> Fractional | None:
        rows, found = self._fractionals.get(objective, (-1, None))
        if rows != len(self.program.rows):
            run, found = self._run(objective), None
            if run is not None and run.ended and run.solver.getModelStatus() == Status.kOptimal:
                solution = run.solver.getSolution()
                point, slopes = (
                    np.array(solution.col_value),
                    np.array(solution.col_dual) / self._scale(objective),
                )
                found = Fractional(point, objective.at(point), slopes * self.program.integer)
            self._fractionals[objective] = len(self.program.rows), found
        return None if self.program.impossible else found

    def hold(self, objective: Linear, most: float) -> None:
        """From now on, the objective may not pass this value."""
        self.program.keep((objective - most) * 1e3, high=0.0)
        if (fractional := self._fractionals.get(objective, (0, None))[1]) is not None:
            self._held.append(fractional.box(most))

    def wide(self) -> np.ndarray:
        low, high = self._ranges(None)
        return np.array(self.program.integer, dtype=bool) & (high - low > WIDE)

    def has_many_wide(self) -> bool:
        return bool(self.wide().sum() >= MANY_WIDE)

    def _run(
        self,
        objective: Linear,
        box: Box | None = None,
        integer: np.ndarray | None = None,
        more: Sequence[Row] = (),
        start: np.ndarray | None = None,
        options: Mapping[str, float] = {},
        share: float = 1.0,
    ) -> Run | None:
        if time.monotonic() >= self.deadline:
            return None
        solver, model = highspy.Highs(), self._model(objective, box, more, integer)
        for name, value in {**OPTIONS, **dict.fromkeys(SUB_SEARCHES, self.large), **options}.items():
            solver.setOptionValue(name, value)
        if solver.passModel(model) == highspy.HighsStatus.kError:
            return None
        if start is not None and len(start) == model.num_col_:
            solution = highspy.HighsSolution()
            solution.col_value = start.tolist()
            solver.setSolution(solution)
        left = (self.deadline - time.monotonic()) * share
        return Run(solver, left) if left > 0 else None

    def _scale(self, objective: Linear) -> float:
        low, high = self.program.bounds(Linear(objective.terms))
        return SCALE / min(high - low or 1.0, 1.0)

    def _ranges(self, box: Box | None) -> Box:
        low, high = np.array(self.program.low, dtype=float), np.array(self.program.high, dtype=float)
        for least, most in self._held if box is None else [*self._held, box]:
            older = slice(len(least))
            low[older], high[older] = np.maximum(low[older], least), np.minimum(high[older], most)
        return Box(low, high)

    def _model(
        self, objective: Linear, box: Box | None, more: Sequence[Row], integer: np.ndarray | None
    ) -> highspy.HighsLp:
        model, rows, costs = (
            highspy.HighsLp(),
            [*self.program.all_rows(), *more],
            np.zeros(len(self.program.low)),
        )
        if integer is not None:
            kinds = highspy.HighsVarType.kContinuous, highspy.HighsVarType.kInteger
            model.integrality_ = [kinds[each] for each in integer.tolist()]
        costs[list(objective.terms)] = list(objective.terms.values())
        model.num_col_, model.num_row_, model.col_cost_ = (
            len(costs),
            len(rows),
            costs * self._scale(objective),
        )
        model.col_lower_, model.col_upper_ = self._ranges(box)
        model.row_lower_, model.row_upper_ = [row.low for row in rows], [row.high for row in rows]
        matrix = model.a_matrix_
        matrix.format_ = highspy.MatrixFormat.kRowwise
        matrix.start_ = np.cumsum([0, *(len(row.terms) for row in rows)]).tolist()
        matrix.index_ = [variable for row in rows for variable in row.terms]
        matrix.value_ = [weight for row in rows for weight in row.terms.values()]
        return model
