"""Asks the real model about states, and reads from its scores how far each is from the target."""

from __future__ import annotations

import time
from typing import NamedTuple

import numpy as np
import pandas as pd

from c3g.models.predictors import EstimatorPredictor
from c3g.models.targets import Between, Labels, Probability, Target, ask
from c3g.solve.bound_model import BoundModel

FIRST_BATCH = 16  # rows, until the model's pace is known
EXAMPLES = 4000  # rows of the data that the model is asked about, once
COMPARED = 500  # of those, to see whether its labels follow its scores
TINY = 1e-15


class OutOfTime(Exception):
    pass


class Verdicts(NamedTuple):
    accepted: np.ndarray
    level: np.ndarray  # a score that enters the oracle's `band` where the target is reached; else NaN


class Oracle:
    """One model and one target. Nothing that it keeps depends on the rows that were searched."""

    def __init__(self, problem: BoundModel, target: Target) -> None:
        self.problem, self.target = problem, target
        self.band = _band(target)
        self.scores_decide = False  # the label is the best-scored class, so one call gives both
        self._pace = np.inf  # seconds for each row of the largest batch so far
        self._largest = 0
        self._examples = _filled(problem.sample[:: max(1, -(-len(problem.sample) // EXAMPLES))])
        self._accepted = np.empty(0, bool)
        self._agreeing = np.empty(0, bool)

    def study(self, deadline: float) -> np.ndarray:
        """The data's accepted rows. If time runs out, the next call goes on from there."""
        while (done := len(self._accepted)) < len(self._examples) and time.monotonic() < deadline:
            comparing = done < COMPARED
            part = self._examples[done : COMPARED if comparing else None][: self._affordable(deadline)]
            accepted, level = self._timed(part, self.scores_decide)
            self._accepted = np.append(self._accepted, accepted)
            if comparing:
                agreeing = ((level > 0) == accepted) | (level == 0)
                self._agreeing = np.append(self._agreeing, agreeing & ~np.isnan(level))
                complete = len(self._agreeing) == min(COMPARED, len(self._examples))
                self.scores_decide = complete and isinstance(self.target, Labels) and all(self._agreeing)
        return self._examples[np.flatnonzero(self._accepted)]

    def ask(self, states: np.ndarray, deadline: float, by_scores: bool) -> Verdicts:
        """Verdicts on the first states: all of them, unless the time would not suffice."""
        if time.monotonic() >= deadline:
            raise OutOfTime
        return self._timed(states[: self._affordable(deadline)], by_scores)

    def _affordable(self, deadline: float) -> int:
        """A call cannot be interrupted, so a slow model gets no more rows than half the time left allows."""
        left = deadline - time.monotonic()
        return max(1, int(min(left / 2 / self._pace, 1e9))) if self._largest else FIRST_BATCH

    def _timed(self, states: np.ndarray, by_scores: bool) -> Verdicts:
        start = time.monotonic()
        accepted, level = self._verdicts(self.problem.frame(states), by_scores)
        if len(states) >= self._largest:
            self._largest, self._pace = len(states), max(time.monotonic() - start, TINY) / len(states)
        return Verdicts(accepted, level)

    def _verdicts(self, frame: pd.DataFrame, by_scores: bool) -> Verdicts:
        model, target = self.problem.imported, self.target
        if not isinstance(target, Labels):
            outcomes = np.asarray(ask(model, frame, target), float)
            level = outcomes if isinstance(target, Between) else _logit(outcomes)
            return Verdicts(target.accepts(outcomes), level)
        scores = self._class_scores(frame)
        if scores is None:
            return Verdicts(target.accepts(ask(model, frame, target)), np.full(len(frame), np.nan))
        wanted = target.accepts(model.classes)
        lead = scores[:, wanted].max(axis=1, initial=-np.inf) - scores[:, ~wanted].max(
            axis=1, initial=-np.inf
        )
        accepted = wanted[scores.argmax(axis=1)] if by_scores else target.accepts(ask(model, frame, target))
        return Verdicts(accepted, np.where(np.isfinite(lead), lead, np.nan))

    def _class_scores(self, frame: pd.DataFrame) -> np.ndarray | None:
        judge, classes = self.problem.imported.predictor, self.problem.imported.classes
        if classes is None:
            return None
        scores = judge.decisions(frame) if isinstance(judge, EstimatorPredictor) else None
        if scores is not None and scores.ndim == 1:
            scores = np.column_stack([np.zeros(len(scores)), scores])
        if scores is None and (chances := judge.probabilities(frame)) is not None:
            scores = np.log(np.maximum(chances.astype(float), TINY))
        return scores if scores is not None and scores.shape == (len(frame), len(classes)) else None


def _band(target: Target) -> tuple[float, float]:
    if isinstance(target, Between):
        return target.lo, target.hi
    if isinstance(target, Probability):
        low, high = _logit(np.array([target.at_least, target.at_most]))
        return low if target.at_least > 0 else -np.inf, high if target.at_most < 1 else np.inf
    return 0.0, np.inf


def _logit(chances: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(chances, TINY)) - np.log(np.maximum(1 - chances, TINY))


def _filled(states: np.ndarray) -> np.ndarray:
    """The model may refuse missing values that the data has, so each takes a neighbouring row's value."""
    return pd.DataFrame(states).ffill().bfill().to_numpy(float)
