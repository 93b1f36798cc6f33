"""One call of HiGHS. It runs on the side, so that neither the deadline nor Ctrl-C need wait for it."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import highspy
import numpy as np

from c3g.solve.budget import Budget, Exhausted, in_background
from c3g.solve.milp.expression import Affine
from c3g.solve.milp.formulation import LinearConstraint

GAP = 5e-7  # an objective is proved to this
SCALE = 1e5  # a single step can cost less than the solver's own tolerances
OPTIONS: dict[str, float | str] = {
    "output_flag": False,
    "parallel": "off",
    "threads": 1,
    "mip_rel_gap": 0.0,
    "mip_abs_gap": GAP * SCALE,
    "mip_feasibility_tolerance": 1e-8,  # a big-M constraint that is off must not let a million steps leak
    "small_matrix_value": 1e-12,
    "mip_heuristic_run_feasibility_jump": False,
}
# HiGHS polls for an interrupt at each node and each round of cuts, whatever the clock says, so polls count
# as work. So does each call. Both take longer with more entries in the matrix.
CALL_WORK, CALL_WORK_PER_ENTRY = 2e-3, 5e-6
POLL_WORK, ENTRIES_PER_UNIT = 3e-4, 250_000
MOST_COLUMNS_PER_ROW = 20  # a category with thousands of levels passes this, and presolve is quadratic in it
Status = highspy.HighsModelStatus


class Ranges(NamedTuple):
    """For each variable; or for the first ones, if more have been made since."""

    low: np.ndarray
    high: np.ndarray


class HighsResult(NamedTuple):
    point: np.ndarray | None  # the best found
    bound: float  # no point has a smaller objective; infinite if there is none
    proved: bool


NO_POINT, NO_NEWS = HighsResult(None, np.inf, True), HighsResult(None, -np.inf, False)


class HighsCall:
    """Minimises `objective`, whose values differ by at most `spread`. With no `integer`, it is an LP."""

    def __init__(
        self,
        objective: Affine,
        spread: float,
        constraints: list[LinearConstraint],
        ranges: Ranges,
        integer: np.ndarray,
    ) -> None:
        self.objective, self.constraints, self.ranges, self.integer = objective, constraints, ranges, integer
        self.scale = SCALE / min(spread or 1.0, 1.0)
        self.result = NO_NEWS  # so far
        self.reduced_costs = np.empty(0)  # of an LP's optimum
        self._entries = sum(len(constraint.terms) for constraint in constraints)
        self._polls, self._most_polls = 0, np.inf

    def run(
        self, budget: Budget, options: Mapping[str, float], start: np.ndarray | None = None
    ) -> HighsResult:
        """If the deadline comes first, HiGHS stops when it next looks up, and what it had found is kept."""
        budget.check()
        poll_work = POLL_WORK + (self._entries / ENTRIES_PER_UNIT) ** 1.5
        self._most_polls = budget.work / poll_work
        try:
            with suppress(Exhausted):
                budget.wait_for(in_background(lambda: self._run(budget.seconds, options, start)))
        finally:
            self._most_polls = -1
        budget.spend(CALL_WORK + CALL_WORK_PER_ENTRY * self._entries + poll_work * self._polls)
        return self.result

    def _run(self, seconds: float, options: Mapping[str, float], start: np.ndarray | None) -> None:
        solver = highspy.Highs()
        for name, value in {**OPTIONS, **options, "time_limit": max(seconds, 0.0)}.items():
            solver.setOptionValue(name, value)
        if len(self.integer) > MOST_COLUMNS_PER_ROW * max(len(self.constraints), 10):
            solver.setOptionValue("presolve", "off")
        if solver.passModel(self._model()) == highspy.HighsStatus.kError:
            return
        if start is not None and len(start) == len(self.integer):
            solution = highspy.HighsSolution()
            solution.col_value = start.tolist()
            solver.setSolution(solution)
        solver.cbMipImprovingSolution += self._on_solution
        solver.cbMipInterrupt += self._on_poll
        solver.run()

        status, info, solution = solver.getModelStatus(), solver.getInfo(), solver.getSolution()
        feasible = info.primal_solution_status == highspy.kSolutionStatusFeasible
        point = np.array(solution.col_value) if feasible else None
        stopped = Status.kTimeLimit, Status.kSolutionLimit, Status.kInterrupt
        if status == Status.kInfeasible:
            self.result = NO_POINT
        elif self.integer.any() and (status == Status.kOptimal or status in stopped):
            self.result = HighsResult(point, self._unscaled(info.mip_dual_bound), status == Status.kOptimal)
        elif status == Status.kOptimal and point is not None:
            self.reduced_costs = np.array(solution.col_dual) / self.scale
            self.result = HighsResult(point, self.objective.at(point), True)
        else:
            self.result = NO_NEWS

    def _on_solution(self, event: Any) -> None:
        self.result = self.result._replace(point=np.array(event.data_out.mip_solution))

    def _on_poll(self, event: Any) -> None:
        self.result = self.result._replace(bound=self._unscaled(event.data_out.mip_dual_bound))
        self._polls += 1
        if self._polls > self._most_polls:
            event.interrupt()

    def _unscaled(self, value: float) -> float:
        return value / self.scale + self.objective.constant

    def _model(self) -> highspy.HighsLp:
        model, rows, costs = highspy.HighsLp(), self.constraints, np.zeros(len(self.integer))
        costs[list(self.objective.terms)] = list(self.objective.terms.values())
        model.num_col_, model.num_row_, model.col_cost_ = len(costs), len(rows), costs * self.scale
        model.col_lower_, model.col_upper_ = self.ranges
        if self.integer.any():
            kinds = highspy.HighsVarType.kContinuous, highspy.HighsVarType.kInteger
            model.integrality_ = [kinds[each] for each in self.integer.tolist()]
        model.row_lower_, model.row_upper_ = [row.low for row in rows], [row.high for row in rows]
        matrix = model.a_matrix_
        matrix.format_ = highspy.MatrixFormat.kRowwise
        matrix.start_ = np.cumsum([0, *(len(row.terms) for row in rows)]).tolist()
        matrix.index_ = [variable for row in rows for variable in row.terms]
        matrix.value_ = [weight for row in rows for weight in row.terms.values()]
        return model
