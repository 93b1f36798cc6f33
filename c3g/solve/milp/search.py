"""Solves one row's MILP, and believes only what the query confirms.

The MILP is a relaxation: it lets through what lies within rounding of a threshold, and it approximates
curves, products and softmax by planes. So its optimum is a lower bound, and a point that it misjudges is
removed by a cutting plane. Where that is slow to give an answer, a restriction, which keeps a margin, gives
an incumbent.
"""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from c3g.solve.budget import Budget, Exhausted
from c3g.solve.milp.comparisons import Milp
from c3g.solve.milp.completion import GroundProgram
from c3g.solve.milp.expression import Affine, total
from c3g.solve.milp.highs import GAP
from c3g.solve.milp.objectives import Objectives
from c3g.solve.milp.scores import ScoreConstraints
from c3g.solve.milp.solver import MilpSolver
from c3g.solve.milp.state import StateVariables
from c3g.solve.query import INFEASIBLE, UNKNOWN, Actions, Query, Solution, best_of

TOLERANCE = 7e-6  # between a proved answer and its bound, relative to a cost above 1. The promise is 1e-5
SLACK = 2e-7  # that a level may lose while the later ones are optimised
ACTION_PREMIUM = 1e-5
MOST_ROUNDS = 60
TIE_ROUNDS = 5
MOST_WEIGHT = 1e4  # of a count, where it shares an objective with the next level
FEW_STEPS = 3  # around the LP's optimum
MARGINS = {1: 1.0, 4: 1e2, 10: 1e4, 25: 1.0}  # of the restrictions, by the number of points that have failed
# Along a steep curve the usual margin can cost more than the tolerance, so a finer one is tried first.
MARGINS_ON_CURVES = MARGINS | {1: 0.05, 2: 1.0}


class Incumbent(NamedTuple):
    actions: Actions
    values: np.ndarray  # true ones, for each of the objectives
    point: np.ndarray | None  # where this MILP found it


class CuttingPlaneSearch:
    """Optimises one level of the objective after another."""

    def __init__(
        self, query: Query, row: np.ndarray, ground: GroundProgram, budget: Budget, milp: Milp | None = None
    ) -> None:
        self.query, self.row, self.ground, self.budget = query, row, ground, budget
        self.milp = milp or Milp(budget)
        self.state = StateVariables(query, row, ground, self.milp)
        self.targets = [
            ScoreConstraints(self.state, model, target)
            for place, (model, target) in enumerate(query.requirements)
            if place not in ground.facts.decision_lists
        ]
        self.objectives = Objectives(self.state)
        self.solver = MilpSolver(self.milp, budget)
        self.best: Incumbent | None = None
        self._bound = -np.inf  # on the level in hand

    def run(self, max_cost: float = np.inf) -> Solution:
        """Answers that cost more than `max_cost` may be taken not to exist."""
        if max_cost < np.inf:
            self.solver.hold(self.objectives.levels[0], max_cost + SLACK * max(1.0, max_cost))
        cheapest, horizon = self.query.aim == "cheapest", self.objectives.horizon
        breaks_ties = not (self.milp.margin or self._is_smooth())
        for level in range(self.objectives.proved):
            with suppress(Exhausted):
                self._optimise(level)
            if self.best is None and self._bound == horizon == np.inf:
                return INFEASIBLE
            if horizon < np.inf:
                self._bound = min(self._bound, horizon) if cheapest else -np.inf
            if not self._is_proved(level):
                unproved = UNKNOWN if self.best is None else Solution("feasible", self.best.actions)
                return unproved._replace(lower_bound=max(self._bound, 0.0) if cheapest else 0.0)
            self._hold(level)
        if breaks_ties:
            with suppress(Exhausted):
                self._break_ties()
        assert self.best is not None
        return Solution("optimal", self.best.actions)

    def consider(self, actions: Actions, point: np.ndarray | None = None) -> bool:
        """Returns whether the actions are an answer. If they are the best so far, they are the incumbent."""
        if self.best is not None and actions == self.best.actions:
            self.best = self.best._replace(point=point)
            return True
        done = self.query.apply(self.row, [actions])
        if not self.query.accepts(done)[0]:
            return False
        acted = {position: actions[position] for position in np.flatnonzero(done.direct[0]).tolist()}
        key = self.query.key(done)[0]
        if self.best is None or best_of(np.array([self.best.values, key])):
            self.best = Incumbent(acted, key, point)
        return True

    def warm_start(self, actions: Actions) -> None:
        """Makes another search's answer the incumbent, and finds its point, from which HiGHS can start."""
        if self.consider(actions) and self.solver.large:
            with suppress(Exhausted):
                point = self.solver.best_subject_to(self.state.fixing(actions), self.objectives.levels[0])
                self.consider(actions, point)

    def _value(self, level: int) -> float:
        """The incumbent's, in the terms of the MILP."""
        return np.inf if self.best is None else self.best.values[level] * self.objectives.scales[level]

    def _tolerance(self, level: int) -> float:
        is_cost = self.objectives.measures[level] != "subject"
        return TOLERANCE * (max(1.0, self._bound) if is_cost else 1.0)

    def _is_proved(self, level: int) -> bool:
        return self.best is not None and self._value(level) <= self._bound + self._tolerance(level)

    def _is_smooth(self) -> bool:
        """Whether steps are so fine that many answers lie within the tolerance, so that ties are noise."""
        inexact = self.objectives.squares or (self.milp.clear and self.query.causal.cost != "l0")
        return bool(self.milp.continuous_steps or (inexact and self.solver.has_many_wide()))

    def _hold(self, level: int) -> None:
        value = self._value(level)
        self.solver.hold(self.objectives.levels[level], value + SLACK * max(1.0, abs(value)))

    def _optimise(self, level: int) -> None:
        objective, failures = self.objectives.levels[level], 0
        margins = MARGINS_ON_CURVES if self.milp.approximations else MARGINS
        self._bound = -np.inf
        self._start_from_the_lp(level)
        self._refine_in_fractions(level)
        for _ in range(MOST_ROUNDS):
            if self._is_proved(level):
                return
            cutoff = self._value(level)
            point, bound, proved = self.solver.minimise(objective, cutoff, self.best and self.best.point)
            if bound > cutoff + TOLERANCE:
                return  # the solver has lost a known answer to rounding, so it proves nothing
            self._bound = max(self._bound, bound)
            if point is None:
                return
            valid = self.consider(self.state.actions_at(point), point)
            if proved and not self._is_proved(level) and self.milp.refine(point):
                continue
            failures += not valid
            if not self.milp.margin and (self.milp.continuous_steps or (not valid and failures in margins)):
                self._try_restriction(margins.get(failures, 1.0), point)
            if self._is_proved(level) or not (proved and self._cut_off(point, valid)):
                return

    def _start_from_the_lp(self, level: int) -> None:
        """Where the proof may take long, the LP relaxation gives a bound, and a place to look for a point."""
        objective = self.objectives.levels[level]
        convex_squares = bool(self.objectives.squares) and self.query.aim != "costliest"
        if not (convex_squares or self.solver.large):
            self._start_clear_of_rounding(level)
            return
        relaxed = self.solver.lp_relaxation(objective)
        for _ in range(MOST_ROUNDS if convex_squares else 0):  # tangents are far cheaper to find in the LP
            if relaxed is None or not self.objectives.tighten(relaxed.point):
                break
            relaxed = self.solver.lp_relaxation(objective)
        if relaxed is None:
            return
        self._bound = relaxed.value
        spacing = self.milp.spacing(objective)
        if 0 < spacing < np.inf:  # the objective takes evenly spaced values, so the bound rounds up
            count = np.ceil((relaxed.value - objective.constant - GAP) / spacing)
            self._bound = objective.constant + count * spacing
        if self.solver.has_many_wide():
            nearby = self.solver.around(relaxed.point, np.inf if self.solver.large else FEW_STEPS)
            point = self.solver.within(objective, nearby, briefly=True).point
            if point is not None:
                self.consider(self.state.actions_at(point), point)

    def _refine_in_fractions(self, level: int) -> None:
        """Most rounds of refinement need not count single steps."""
        for _ in range(MOST_ROUNDS if self.milp.approximations and self.solver.has_wide() else 0):
            point, bound, proved = self.solver.in_fractions(self.objectives.levels[level])
            if point is None or bound > self._value(level) + TOLERANCE:
                return
            self._bound = max(self._bound, bound)
            self.consider(self.state.actions_at(point))
            if self._is_proved(level) or not (proved and self.milp.refine(point)):
                return

    def _start_clear_of_rounding(self, level: int) -> None:
        """On fine steps the LP's optimum lies within the model's rounding, and a sure point costs no more.

        A premium on each action keeps out token moves, which would save less than the tolerance.
        """
        objective = self.objectives.levels[level]
        smooth = self.milp.clear and not self.milp.continuous_steps and self.solver.has_many_wide()
        if not smooth or (relaxed := self.solver.lp_relaxation(objective)) is None:
            return
        self._bound = relaxed.value
        priced = objective + total(action.taken for action in self.state.actions.values()) * ACTION_PREMIUM
        nearby = relaxed.reduced_cost_fixing(self._bound + self._tolerance(level))
        point = self.solver.best_subject_to(self.milp.clear, priced, nearby, gap=ACTION_PREMIUM / 2)
        if point is not None:
            self.consider(self.state.actions_at(point), point)

    def _cut_off(self, point: np.ndarray, valid: bool) -> bool:
        """Removes from the MILP a point that it misjudges. Returns whether it could."""
        if self.milp.correct(point) | self.objectives.tighten(point):
            return True
        if valid:
            return False
        done = self.query.apply(self.row, [self.state.actions_at(point)])
        return bool(done.admissible[0]) and any(each.cut_off(point, done.after) for each in self.targets)

    def _try_restriction(self, margin: float, point: np.ndarray) -> None:
        centres = {name: count.at(point) for name, count in self.milp.continuous_steps.items()}
        milp = Milp(self.budget, margin, centres)
        restricted = CuttingPlaneSearch(self.query, self.row, self.ground, self.budget, milp)
        for inner, outer in zip(restricted.targets, self.targets, strict=True):
            inner.restrict(outer.scores_at(point))
        if (found := restricted.run()).found:
            self.consider(found.actions)

    def _break_ties(self) -> None:
        levels, first = self.objectives.levels, self.objectives.proved
        # The cost comes along in each objective, so that its slack is not spent.
        objective, open_levels = levels[first - 1], list[int]()
        for level in range(first, len(levels)):
            objective, open_levels = objective + levels[level], [*open_levels, level]
            # A count can share a solve with the next level, if each action outweighs all of that level.
            if self.objectives.measures[level] == "l0":
                weight = self.milp.bounds(levels[level + 1])[1]
                if weight < MOST_WEIGHT:
                    objective += levels[level] * weight
                    continue
            if not self._break_tie(objective):
                return
            for settled in open_levels:
                self._hold(settled)
            objective, open_levels = levels[first - 1], list[int]()

    def _break_tie(self, objective: Affine) -> bool:
        """Returns whether the incumbent is then the best point."""
        for _ in range(MOST_ROUNDS if self.milp.approximations else TIE_ROUNDS):
            assert self.best is not None
            start = self.best.point
            nearby = self.solver.around(start) if self.solver.large and start is not None else None
            point = self.solver.within(objective, nearby, start, briefly=True).point
            if point is None:
                return False
            valid = self.consider(self.state.actions_at(point), point)
            if self.milp.refine(point):
                continue
            if self.best.point is point or not self._cut_off(point, valid):
                return valid
        return False
