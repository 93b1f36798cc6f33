"""Asks the real model about states, and reads from its scores how far each is from the target."""

from __future__ import annotations

import time

import numpy as np
import pandas as pd

from c3g.models.class_scores import TINY, class_scores, lead, logit
from c3g.models.targets import Between, Labels, Lead, Probability, Target, ask
from c3g.solve.bound_model import BoundModel
from c3g.solve.budget import Budget
from c3g.solve.memo import memoized

FIRST_BATCH = 16  # rows, until the model's pace is known
EXAMPLES = 4000  # rows of the data that the model is asked about, once
COMPARED = 500  # of those, to see whether its labels follow its scores
ROWS_PER_UNIT = 25_000  # of work


@memoized
def oracle_for(model: BoundModel, target: Target) -> Oracle:
    return Oracle(model, target)


class Oracle:
    """One model and one target. Nothing that it keeps depends on the rows that were searched."""

    def __init__(self, model: BoundModel, target: Target) -> None:
        self.model, self.target = model, target
        self.scores_decide = False  # the label is the best-scored class, so one call gives both
        self._seconds_per_row = np.inf  # in the largest batch so far
        self._largest_batch = 0
        self._examples = filled(model.sample[:: max(1, -(-len(model.sample) // EXAMPLES))])
        self._accepted = np.empty(0, bool)
        self._agreeing = np.empty(0, bool)

    def accepted_examples(self, budget: Budget) -> np.ndarray:
        """The data's accepted rows. If time runs out, the next call goes on from there.

        This counts as no work, or the first search would differ from the next.
        """
        clock = Budget(budget.seconds)
        while (done := len(self._accepted)) < len(self._examples) and not clock.exhausted:
            comparing = done < COMPARED
            part = self._examples[done : COMPARED if comparing else None][: self.affordable(clock)]
            accepted, scores = self.ask(part, clock, self.scores_decide)
            self._accepted = np.append(self._accepted, accepted)
            if comparing:
                agreeing = ((scores > 0) == accepted) | (scores == 0)
                self._agreeing = np.append(self._agreeing, agreeing & ~np.isnan(scores))
                complete = len(self._agreeing) == min(COMPARED, len(self._examples))
                self.scores_decide = complete and isinstance(self.target, Labels) and all(self._agreeing)
        return self._examples[np.flatnonzero(self._accepted)]

    def affordable(self, budget: Budget) -> int:
        """Rows for one call. It cannot be interrupted, so it may take only half the time that is left."""
        by_time = budget.seconds / 2 / self._seconds_per_row if self._largest_batch else FIRST_BATCH
        return int(max(1, min(by_time, budget.work * ROWS_PER_UNIT, 1e9)))

    def ask(
        self, states: np.ndarray, budget: Budget, by_scores: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """Whether each state has the target, and its score: NaN where the model gives none."""
        start = time.monotonic()
        replies = self._replies(self.model.frame(states), by_scores)
        if len(states) >= self._largest_batch:
            self._largest_batch = len(states)
            self._seconds_per_row = max(time.monotonic() - start, TINY) / len(states)
        budget.spend(len(states) / ROWS_PER_UNIT)
        return replies

    def margin(self, scores: np.ndarray) -> np.ndarray:
        """How far each score has passed the end of the target that is nearer to the first of them."""
        low, high = _ends(self.target)
        return high - scores if low == -np.inf or scores[0] > high else scores - low

    def _replies(self, frame: pd.DataFrame, by_scores: bool) -> tuple[np.ndarray, np.ndarray]:
        model, target = self.model.imported, self.target
        if not isinstance(target, Labels):
            outcomes = np.asarray(ask(model, frame, target), float)
            return target.accepts(outcomes), outcomes if isinstance(target, Between) else logit(outcomes)
        scores = class_scores(model, frame)
        if scores is None:
            return target.accepts(ask(model, frame, target)), np.full(len(frame), np.nan)
        wanted, ahead = target.accepts(model.classes), lead(scores, model.classes, target)
        accepted = wanted[scores.argmax(axis=1)] if by_scores else target.accepts(ask(model, frame, target))
        if isinstance(target, Lead):
            return accepted & (ahead >= target.by), ahead - target.by
        return accepted, ahead


def _ends(target: Target) -> tuple[float, float]:
    """The scores between which the target is reached."""
    if isinstance(target, Between):
        return target.lo, target.hi
    if isinstance(target, Probability):
        low, high = logit(np.array([target.at_least, target.at_most]))
        return low if target.at_least > 0 else -np.inf, high if target.at_most < 1 else np.inf
    return 0.0, np.inf


def filled(states: np.ndarray) -> np.ndarray:
    """The model may refuse missing values that the data has, so each takes a neighbouring row's value."""
    return pd.DataFrame(states).ffill().bfill().to_numpy(float)
