"""Drives HiGHS."""

from __future__ import annotations

import time
from typing import NamedTuple

import highspy
import numpy as np

from c3g.solve.arithmetic.linear import Linear
from c3g.solve.arithmetic.program import Program

GAP = 5e-7  # an objective is proved to this
SCALE = 1e5  # a single step can cost less than the solver's own tolerances
OPTIONS = {
    "output_flag": False,
    "parallel": "off",
    "mip_rel_gap": 0.0,
    "mip_abs_gap": GAP * SCALE,
    "mip_feasibility_tolerance": 1e-8,  # a flag that is off must not let a million steps leak through
    "small_matrix_value": 1e-12,
    "mip_heuristic_run_feasibility_jump": False,
}
BRIEFLY = {"mip_max_nodes": 100}  # counted, not timed, so that every run gives the same answer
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

    def __init__(self, program: Program, deadline: float) -> None:
        self.program, self.deadline = program, deadline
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
        if enough == np.inf:
            # The optimum is mostly a few steps from the fractional one, where most integers have no room.
            wide = self.wide()
            dearest = max((abs(w) for variable, w in objective.terms.items() if wide[variable]), default=0.0)
            guess = fractional.value + dearest + 1e-4
            start, bound, proved = self.within(objective, fractional.box(guess), start, briefly)
            enough = np.inf if start is None else objective.at(start)
            if enough <= guess or not proved:
                return Solution(start, max(min(bound, guess), fractional.value), proved)
        point, bound, proved = self.within(objective, fractional.box(enough), start, briefly)
        return Solution(point, max(min(bound, enough), fractional.value), proved)

    def within(
        self, objective: Linear, box: Box | None, start: np.ndarray | None = None, briefly: bool = False
    ) -> Solution:
        program = self.program
        if program.impossible or not program.low:
            return NOTHING if program.impossible else Solution(np.empty(0), objective.constant, True)
        model = self._model(objective, box)
        kinds = highspy.HighsVarType.kContinuous, highspy.HighsVarType.kInteger
        model.integrality_ = [kinds[integer] for integer in program.integer]
        solver = self._run(model, start, briefly)
        if solver is None:
            return NO_NEWS
        status, info = solver.getModelStatus(), solver.getInfo()
        if status not in (Status.kOptimal, Status.kTimeLimit, Status.kSolutionLimit):
            return NOTHING if status == Status.kInfeasible else NO_NEWS
        point = None
        if info.primal_solution_status == highspy.kSolutionStatusFeasible:
            values = np.array(solver.getSolution().col_value)
            point = np.where(program.whole, np.rint(values), values)
        if not any(program.integer):  # HiGHS then keeps no bound
            return (
                Solution(point, objective.at(point), True)
                if point is not None and status == Status.kOptimal
                else NO_NEWS
            )
        return Solution(
            point,
            info.mip_dual_bound / self._scale(objective) + objective.constant,
            status == Status.kOptimal,
        )

    def fractional(self, objective: Linear) -> Fractional | None:
        rows, found = self._fractionals.get(objective, (-1, None))
        if rows != len(self.program.rows):
            solver, found = self._run(self._model(objective, None)), None
            if solver is not None and solver.getModelStatus() == Status.kOptimal:
                solution = solver.getSolution()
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
        self, model: highspy.HighsLp, start: np.ndarray | None = None, briefly: bool = False
    ) -> highspy.Highs | None:
        left = self.deadline - time.monotonic()
        if left <= 0:
            return None
        solver = highspy.Highs()
        for name, value in {**OPTIONS, **(BRIEFLY if briefly else {}), "time_limit": left}.items():
            solver.setOptionValue(name, value)
        if solver.passModel(model) == highspy.HighsStatus.kError:
            return None
        if start is not None and len(start) == model.num_col_:
            solution = highspy.HighsSolution()
            solution.col_value = start.tolist()
            solver.setSolution(solution)
        solver.run()
        return solver

    def _scale(self, objective: Linear) -> float:
        low, high = self.program.bounds(Linear(objective.terms))
        return SCALE / min(high - low or 1.0, 1.0)

    def _ranges(self, box: Box | None) -> Box:
        low, high = np.array(self.program.low, dtype=float), np.array(self.program.high, dtype=float)
        for least, most in self._held if box is None else [*self._held, box]:
            older = slice(len(least))
            low[older], high[older] = np.maximum(low[older], least), np.minimum(high[older], most)
        return Box(low, high)

    def _model(self, objective: Linear, box: Box | None) -> highspy.HighsLp:
        model, rows, costs = highspy.HighsLp(), list(self.program.all_rows()), np.zeros(len(self.program.low))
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
