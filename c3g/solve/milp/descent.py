"""Solves one row's integer program, and believes only what the rules and the model confirm."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from c3g.causal.intervention import Intervention
from c3g.models.forms import Scores
from c3g.solve.bound_model import BoundModel
from c3g.solve.milp.comparisons import Arithmetic
from c3g.solve.milp.highs import GAP, Highs
from c3g.solve.milp.judging import TIED, answering, goal_values
from c3g.solve.milp.linear import Linear
from c3g.solve.milp.logic import Logic
from c3g.solve.milp.objectives import Objectives
from c3g.solve.milp.scores import OutOfTime, Verdict
from c3g.solve.milp.state import State
from c3g.solve.query import Query, Solution, as_matrix

CLOSE_ENOUGH = 7e-6  # with TIED, within the 1e-5 to which "cheapest" holds
MOST_ROUNDS = 60
TIE_ROUNDS = 5
FEW_STEPS = 3
CAUTION = {1: 1.0, 4: 1e2, 10: 1e4, 25: 1.0}  # margins to try, by the number of answers that have failed


class Answer(NamedTuple):
    """Confirmed actions, and their true value for each goal."""

    actions: Mapping[int, float]
    values: tuple[float, ...]
    point: np.ndarray | None = None  # in the program that found it


class Descent:
    """One goal after another. A relaxed program bounds each; a cautious one helps where answers fail."""

    def __init__(
        self,
        problem: BoundModel,
        logic: Logic,
        row: np.ndarray,
        question: Query,
        deadline: float,
        program: Arithmetic | None = None,
    ) -> None:
        self.problem, self.logic, self.row, self.question = problem, logic, row, question
        self.program = program or Arithmetic()
        self.state = State(problem, logic, row, question, self.program)
        self.verdict = Verdict(self.state, deadline) if isinstance(problem.form, Scores) else None
        self.objectives = Objectives(self.state)
        self.solver = Highs(self.program, deadline)
        self.best: Answer | None = None

    def run(self, ties: bool = True) -> Solution:
        cheapest, horizon = self.question.aim == "cheapest", self.objectives.horizon
        for level, goal in enumerate(self.objectives.goals):
            bound = self._pursue(level)
            if self.best is None and bound == horizon == np.inf:
                return Solution("infeasible")
            if horizon < np.inf:
                bound = min(bound, horizon) if cheapest else -np.inf
            if self.best is None or not self._closed(level, bound):
                lower = max(bound, 0.0) if cheapest else 0.0
                return Solution(
                    "feasible" if self.best else "unknown", self.best.actions if self.best else {}, lower
                )
            self.solver.hold(goal, self.best.values[level] + TIED)
        # Where the cost is all but smooth, ties are only rounding.
        smooth = self.program.uncounted or (self.objectives.squares and self.solver.has_many_wide())
        for tie in self.objectives.ties if ties and not smooth else ():
            if not self._break_tie(tie):
                break
        assert self.best is not None
        return Solution("optimal", self.best.actions)

    def offer(self, actions: Mapping[int, float], point: np.ndarray | None = None) -> bool:
        """Keeps the actions if they are an answer, and the best so far. Returns whether they are one."""
        answer = self._confirmed(actions, point)
        if answer is not None and (self.best is None or _better(answer.values, self.best.values)):
            self.best = answer
        return answer is not None

    def _pursue(self, level: int) -> float:
        """Returns a lower bound on this goal."""
        goal, failed = self.objectives.goals[level], 0
        bound = self._start_quickly(goal)
        for _ in range(0 if self._closed(level, bound) else MOST_ROUNDS):
            enough, start = (self.best.values[level], self.best.point) if self.best else (np.inf, None)
            point, reached, proved = self.solver.minimise(goal, enough, start)
            if reached > enough + CLOSE_ENOUGH:
                break  # the solver has lost a known answer to rounding, so it proves nothing
            bound = max(bound, reached)
            if point is None:
                break
            valid = self.offer(self.state.actions_at(point), point)
            failed += not valid
            if not self.program.caution and (self.program.uncounted or (not valid and failed in CAUTION)):
                self._try_caution(CAUTION.get(failed, 1.0), point)
            if self._closed(level, bound) or not proved or not self._learn(point, valid):
                break
        return bound

    def _start_quickly(self, goal: Linear) -> float:
        """Where the proof may take long, looks near the fractional optimum first. Returns a lower bound."""
        curved = bool(self.objectives.squares) and self.question.aim != "costliest"
        if not curved and not self.solver.large:
            return self._start_clear(goal)
        fractional = self.solver.fractional(goal)
        for _ in range(MOST_ROUNDS * curved):  # tangents are far cheaper to find while nothing need be whole
            if fractional is None or not self.objectives.tighten(fractional.point):
                break
            fractional = self.solver.fractional(goal)
        if fractional is None:
            return -np.inf
        if self.solver.has_many_wide():
            box = self.solver.around(fractional.point, np.inf if self.solver.large else FEW_STEPS)
            near = self.solver.within(goal, box, briefly=True).point
            if near is not None:
                self.offer(self.state.actions_at(near), near)
        spacing = self.program.spacing(goal) if goal.terms else 0.0
        if not spacing:
            return fractional.value
        return goal.constant + spacing * np.ceil((fractional.value - goal.constant - GAP) / spacing)

    def _start_clear(self, goal: Linear) -> float:
        """On fine steps the best point lies within the model's rounding, and a sure one costs no more."""
        smooth = self.program.clear and not self.program.uncounted and self.solver.has_many_wide()
        if not smooth or (fractional := self.solver.fractional(goal)) is None:
            return -np.inf
        enough = fractional.value + CLOSE_ENOUGH
        if (point := self.solver.clearly(goal, fractional.box(enough), enough)) is not None:
            self.offer(self.state.actions_at(point), point)
        return fractional.value

    def _closed(self, level: int, bound: float) -> bool:
        return self.best is not None and self.best.values[level] <= bound + CLOSE_ENOUGH

    def _learn(self, point: np.ndarray, valid: bool) -> bool:
        """Removes from the program a point that it misjudges. Returns whether it could."""
        if self.program.correct(point) | self.objectives.tighten(point):
            return True
        if valid or self.verdict is None:
            return False
        done = self._applied(self.state.actions_at(point))
        return bool(done.admissible[0]) and self.verdict.refuse(point, done.after)

    def _try_caution(self, caution: float, point: np.ndarray) -> None:
        program = Arithmetic(
            caution, {name: count.at(point) for name, count in self.program.uncounted.items()}
        )
        try:
            careful = Descent(
                self.problem, self.logic, self.row, self.question, self.solver.deadline, program
            )
        except OutOfTime:
            return
        if careful.verdict is not None and self.verdict is not None:
            careful.verdict.stay_inside(self.verdict.scores_at(point))
        careful.run(ties=False)
        if careful.best is not None:
            self.offer(careful.best.actions)

    def _break_tie(self, tie: Linear) -> bool:
        """Moves to the answer that is best on `tie`, and keeps it so. Returns whether that was settled."""
        assert self.best is not None
        counting, goals = tie is self.objectives.count, self.objectives.goals
        if counting:
            standing = float(len(self.best.actions))
        else:
            standing = np.inf if self.best.point is None else tie.at(self.best.point)
        for _ in range(TIE_ROUNDS):
            if standing <= counting:
                break
            # The cost comes along, so that the room left for rounding is not spent.
            if self.solver.large and self.best.point is not None:
                point = self.solver.within(
                    tie + goals[-1], self.solver.around(self.best.point), briefly=True
                ).point
            else:
                point = self.solver.minimise(tie + goals[-1], start=self.best.point, briefly=True).point
            if point is None:
                return False
            if tie.at(point) >= standing - 1e-9:
                break
            answer = self._confirmed(self.state.actions_at(point), point)
            if answer is not None and np.all(np.subtract(answer.values, self.best.values) <= TIED * 1.2):
                self.best, standing = answer, tie.at(point)
                break
            if not self._learn(point, answer is not None):
                return False
        self.solver.hold(tie, standing + TIED)
        return standing < np.inf

    def _applied(self, actions: Mapping[int, float]) -> Intervention:
        return self.problem.apply(self.row, as_matrix([actions], len(self.row)), self.question)

    def _confirmed(self, actions: Mapping[int, float], point: np.ndarray | None) -> Answer | None:
        done = self._applied(actions)
        if not len(answering(self.problem, self.question, done)):
            return None
        acted = {position: actions[position] for position in np.flatnonzero(done.direct[0]).tolist()}
        return Answer(acted, tuple(float(values[0]) for values in goal_values(self.question, done)), point)


def _better(values: tuple[float, ...], others: tuple[float, ...]) -> bool:
    for value, other in zip(values[:-1], others, strict=False):
        if abs(value - other) > TIED:
            return value < other
    return values[-1] < others[-1]
