"""A minimal set of limits whose lifting gives an infeasible row an answer."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from c3g.queries import lifting
from c3g.queries.case import findings
from c3g.queries.obstacles import Obstacle, lift, obstacles
from c3g.queries.semifactuals import semifactuals
from c3g.results.blockers import Blockers, Cause
from c3g.solve.batch import Batch
from c3g.solve.bound_model import BoundModel
from c3g.solve.query import Query, Requirement, Solution, as_matrix
from c3g.views.explanation import Explanation

SHARE = 1 / 3  # of the time that is left, for one search


def blockers(problem: BoundModel, record: Mapping[str, Any], row: np.ndarray, question: Query) -> Blockers:
    """Lifts more and more, the easiest first, until there is an answer; then puts back all that it can."""
    trials = _Trials(problem, row, question)
    everything = obstacles(problem, row, question)
    lifted, found = everything, Solution("infeasible")
    for tier in sorted({each.tier for each in everything}):
        lifted = [each for each in everything if each.tier <= tier]
        found = trials.search(lifted)
        if found.actions:
            break
    else:
        cause = trials.cause() if found.status == "infeasible" else "unknown"
        bounded = cause != "unknown" and problem.breakpoints().linked
        return Blockers(
            cause, widths=lifting.WIDTHS if bounded else None, semifactual=question.aim != "cheapest"
        )

    candidates, (lifted, found, minimal) = lifted, trials.fewest(lifted, found)
    # One limit is simpler to lift than several, if it is no harder than the hardest of them.
    hardest = max((each.tier for each in lifted), default=0)
    others = [each for each in candidates if each not in lifted and each.tier <= hardest]
    if len(lifted) > 1 and (single := trials.single(others)):
        (lifted, found), minimal = single, True
    _, asked = lift(problem, row, question, lifted)
    answer = Explanation(findings(Batch(asked, record, row[None]).check([(asked, found)])[0]), 0)
    if not answer.found:
        return Blockers("unknown")
    return Blockers("rules", tuple(each.blocker(question) for each in lifted), answer, minimal)


class _Trials:
    def __init__(self, problem: BoundModel, row: np.ndarray, question: Query) -> None:
        self.problem, self.row, self.question = problem, row, question
        self.deadline = time.monotonic() + question.time_limit
        # An "even if" follows the cheapest counterfactual, so lifting more can take its answer away.
        self.monotone = question.aim != "costliest"
        self._too_little: list[set[Obstacle]] = [set()]

    def search(self, lifted: list[Obstacle]) -> Solution:
        wanted = set(lifted)
        if any(known >= wanted if self.monotone else known == wanted for known in self._too_little):
            return Solution("infeasible")
        found = self._ask(*lift(self.problem, self.row, self.question, lifted))
        if found.status == "infeasible":
            self._too_little.append(wanted)
        return found

    def fewest(self, lifted: list[Obstacle], found: Solution) -> tuple[list[Obstacle], Solution, bool]:
        """Puts back one after another, the hardest first. Also says whether the rest are proved needed."""
        used = self._used(lifted, found)
        if self.monotone:
            lifted = used  # an answer that was best with more lifted is still best
        elif (again := self.search(used)).actions:
            lifted, found = used, again
        minimal = True
        for obstacle in sorted(lifted, key=lambda each: -each.tier):
            fewer = [each for each in lifted if each is not obstacle]
            without = self.search(fewer)
            if without.actions:
                return self.fewest(fewer, without)
            minimal &= without.status == "infeasible"
        return lifted, found, minimal

    def single(self, candidates: list[Obstacle]) -> tuple[list[Obstacle], Solution] | None:
        """One that is enough alone. Where all of them together are not, one search shows it."""
        if self.search(candidates).actions:
            for obstacle in sorted(candidates, key=lambda each: each.tier):
                if (found := self.search([obstacle])).actions:
                    return [obstacle], found
        return None

    def _used(self, lifted: list[Obstacle], found: Solution) -> list[Obstacle]:
        """Those that the answer may need lifted, which saves a search for each of the rest."""
        actions = as_matrix([found.actions], len(self.row))
        done = self.problem.apply(self.row, actions, self.question)
        if any(each.kind == "step" and each.position in self.problem.causal.affected for each in lifted):
            return lifted  # a finer step changes where effects land
        broken, touched = set(done.broken(0)), done.direct[0] | done.changed[0]

        def is_used(obstacle: Obstacle) -> bool:
            if obstacle.position is None:
                return obstacle.source in broken or obstacle.kind == "max_changes"
            # Of several ranges or lists, only the first is named as broken.
            named = obstacle.kind in ("immutable", "indirect", "actionable", "increasing", "decreasing")
            return touched[obstacle.position] and (obstacle.source in broken or not named)

        return [each for each in lifted if is_used(each)]

    def cause(self) -> Cause:
        """With everything lifted, only the effects and the model are left."""
        if not self.problem.causal.affected:
            return "model"
        alone = lifting.model_alone(self.problem)
        features = tuple(
            replace(f, span=lifting.widest_span(self.problem, f, self.row)) if f.categories is None else f
            for f in alone.causal.features
        )
        found = self._ask(alone, replace(self.question, features=features, max_changes=None))
        return "model" if found.status == "infeasible" else "effects" if found.actions else "unknown"

    def _ask(self, problem: BoundModel, question: Query) -> Solution:
        seconds = (self.deadline - time.monotonic()) * SHARE
        if seconds <= 0:
            return Solution("unknown")
        question = replace(
            question, requirements=(Requirement(problem, question.target),), time_limit=seconds
        )
        return next(semifactuals(question, self.row[None]))
