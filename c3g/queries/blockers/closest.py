"""How close allowed changes can come to a `Between` or a `Probability` that is out of reach.

The target is widened toward the row, and a bisection finds the least widening that has an answer.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from c3g.models.targets import Between, Probability
from c3g.queries.blockers.trial import trial
from c3g.results.blockers import Closest
from c3g.results.changes import changes_of
from c3g.solve import verify
from c3g.solve.budget import Budget
from c3g.solve.query import Actions, Query

TOLERANCE = 1e-5  # of a prediction's size; outright for a probability
MOST_SEARCHES = 80


@dataclass(frozen=True)
class _Approach:
    """Measures outcomes by a `level`, which rises toward the target and is `goal` at its edge."""

    target: Between | Probability
    sign: int  # -1 for a row above the target
    goal: float
    far_edge: float

    @classmethod
    def of(cls, target: Between | Probability, outcome: float) -> _Approach:
        low, high = (
            (target.lo, target.hi) if isinstance(target, Between) else (target.at_least, target.at_most)
        )
        return cls(target, 1, low, high) if outcome < low else cls(target, -1, -high, -low)

    def level(self, outcome: float) -> float:
        """An outcome beyond the target counts as one that falls as far short of it."""
        value = self.sign * float(outcome)
        return min(value, self.goal - max(0.0, value - self.far_edge))

    def target_at(self, level: float) -> Between | Probability:
        low, high = sorted((self.sign * level, self.sign * (self.far_edge + (self.goal - level))))
        if isinstance(self.target, Between):
            return Between(low, high)
        return replace(self.target, at_least=max(0.0, low), at_most=min(1.0, high))


def closest(
    query: Query, record: Mapping[str, Any], row: np.ndarray, outcome: Any, budget: Budget
) -> Closest | None:
    """For a row with this `outcome`. None for other targets, and where no allowed state was found at all."""
    target = query.target
    if query.aim != "cheapest" or not isinstance(target, Between | Probability):
        return None
    approach = _Approach.of(target, outcome)
    if not approach.level(outcome) < approach.goal < np.inf:
        return None
    actions, proved = _bisect(query, row, approach, approach.level(outcome), budget)

    # With no actions, the row may still break a constraint or be refused by another model.
    done = query.apply(row, [actions])
    if not query.allows(done)[0]:
        return None
    (reached,) = verify.predict(query.model, target, record, row[None], [done.after])
    for model, other in query.requirements[1:]:
        if not other.accepts(verify.predict(model, other, record, row[None], [done.after])[0])[0]:
            return None
    return Closest(float(reached[0]), tuple(changes_of(done)), proved)


def _bisect(
    query: Query, row: np.ndarray, approach: _Approach, start: float, budget: Budget
) -> tuple[Actions, bool]:
    """The actions that reach the highest level found, and whether it is proved that none reach higher."""
    best: Actions = {}
    reached, missed, excluded = start, approach.goal, np.inf  # a level that is missed may not be excluded
    after_miss = False
    for _ in range(MOST_SEARCHES):
        size = 1.0 if isinstance(approach.target, Probability) else max(abs(start), abs(reached)) or 1.0
        if excluded - reached <= TOLERANCE * size:
            return best, True
        if reached >= approach.goal or budget.exhausted:
            break
        if after_miss or missed - reached <= TOLERANCE * size:
            # Trees give few distinct outcomes, so after a miss the one in hand is often the best.
            level = min(reached + TOLERANCE * size / 2, approach.goal)
        else:
            level = min((reached + missed) / 2, reached + 10 * size)
        found = trial(query.with_target(approach.target_at(level)), row, budget)
        after_miss = not found.found
        if found.found:
            best = found.actions
            (outcome,) = query.model.outcomes(query.apply(row, [best]).after, approach.target)
            reached = max(level, approach.level(outcome))
            missed = missed if missed > reached else min(excluded, approach.goal)
        elif found.proved:
            missed = excluded = level
        elif level - reached <= TOLERANCE * size:
            break
        else:
            missed = level
    return best, False
