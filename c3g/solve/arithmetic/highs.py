"""Drives HiGHS."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import NamedTuple

import highspy
import numpy as np

from c3g.solve.arithmetic.linear import Linear
from c3g.solve.arithmetic.program import Program, Row

GAP = 2e-6  # an objective is proved to this
SCALE = 1e5  # a single step can cost less than the solver's own tolerances
OPTIONS = {
    "output_flag": False,
    "mip_rel_gap": 0.0,
    "mip_abs_gap": GAP * SCALE,
    "mip_feasibility_tolerance": 1e-8,  # a flag that is off must not let a million steps leak through
    "small_matrix_value": 1e-12,
    "mip_heuristic_run_feasibility_jump": False,
}
Status = highspy.HighsModelStatus


class Solution(NamedTuple):
    point: np.ndarray | None  # the best found
    bound: float  # no point has a smaller objective; infinite if there is none
    proved: bool


def minimise(program: Program, objective: Linear, deadline: float, more: Sequence[Row] = ()) -> Solution:
    """`more` are rows for this call alone. `deadline` is by time.monotonic."""
    if program.impossible:
        return Solution(None, np.inf, True)
    if not program.low:
        return Solution(np.empty(0), objective.constant, True)
    if time.monotonic() >= deadline:
        return Solution(None, -np.inf, False)
    solver = highspy.Highs()
    for name, value in OPTIONS.items():
        solver.setOptionValue(name, value)
    solver.passModel(_model(program, objective, [*program.all_rows(), *more]))
    solver.setOptionValue("time_limit", max(deadline - time.monotonic(), 0.0))
    solver.run()
    status, info = solver.getModelStatus(), solver.getInfo()
    if status == Status.kInfeasible:
        return Solution(None, np.inf, True)
    if status not in (Status.kOptimal, Status.kTimeLimit):
        return Solution(None, -np.inf, False)
    point = None
    if info.primal_solution_status == highspy.kSolutionStatusFeasible:
        values = np.array(solver.getSolution().col_value)
        point = np.where(program.whole, np.rint(values), values)
    return Solution(point, info.mip_dual_bound / SCALE + objective.constant, status == Status.kOptimal)


def _model(program: Program, objective: Linear, rows: list[Row]) -> highspy.HighsLp:
    model, kinds = highspy.HighsLp(), (highspy.HighsVarType.kContinuous, highspy.HighsVarType.kInteger)
    model.num_col_, model.num_row_ = len(program.low), len(rows)
    costs = np.zeros(len(program.low))
    costs[list(objective.terms)] = list(objective.terms.values())
    model.col_cost_, model.col_lower_, model.col_upper_ = costs * SCALE, program.low, program.high
    model.integrality_ = [kinds[integer] for integer in program.integer]
    model.row_lower_, model.row_upper_ = [row.low for row in rows], [row.high for row in rows]
    matrix = model.a_matrix_
    matrix.format_ = highspy.MatrixFormat.kRowwise
    matrix.start_ = np.cumsum([0, *(len(row.terms) for row in rows)]).tolist()
    matrix.index_ = [variable for row in rows for variable in row.terms]
    matrix.value_ = [weight for row in rows for weight in row.terms.values()]
    return model
