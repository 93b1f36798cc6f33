"""A target as conditions on a model's scores."""

from __future__ import annotations

from functools import reduce
from itertools import product
from typing import NamedTuple

import numpy as np

from c3g.models.forms import OUTPUT_NOISE, Model, Scores
from c3g.models.targets import Between, Labels, Probability, Target


class Condition(NamedTuple):
    """Where the model meets it, `weights @ scores` is `needed` or more. From `ample` up, the model does."""

    weights: tuple[float, ...]
    needed: float
    ample: float


Way = tuple[Condition, ...]


class Goal:
    """A state has the target only if its scores meet every condition of one of the `ways`.

    The rows of `weights` are the sums of scores that matter, and a greater sum is never worse.
    """

    def __init__(self, model: Model, target: Target) -> None:
        assert isinstance(model.form, Scores)
        self.form, self.classes = model.form, model.classes or ()
        self._unit = np.eye(len(self.form.intercept))
        # The searches add the leaves up in their own order, which brings a little noise of its own.
        size = sum(float(np.abs(tree.value).max()) for tree in self.form.trees)
        self._noise = self.form.noise + 1e-12 * (1 + size)
        # Among three or more classes, the ways only approach a probability. These sides decide it.
        self._odds: list[tuple[int, Way, float, float]] = []
        if isinstance(target, Labels):
            self.ways = self._for_labels(target)
        elif isinstance(target, Between):
            self.ways = self._for_values(target)
        else:
            self.ways = self._for_chances(target)
        sums = dict.fromkeys(condition.weights for way in self.ways for condition in way)
        self._sums = {weights: number for number, weights in enumerate(sums)}
        self.weights = np.array(list(sums)).reshape(len(sums), len(self._unit))

    def room(self, sums: np.ndarray, surely: bool = False) -> np.ndarray:
        """For (sums, states): 0 or more where a state may have the target; with `surely`, where it must."""
        rooms = []
        for sign, leads, needed, ample in self._odds:
            gaps = sums[[self._sums[lead.weights] for lead in leads]]
            rooms.append(-sign * np.logaddexp.reduce(-sign * gaps, axis=0) - (ample if surely else needed))
        if rooms:
            return reduce(np.minimum, rooms)
        for way in self.ways:
            margins = [sums[self._sums[c.weights]] - (c.ample if surely else c.needed) for c in way]
            rooms.append(reduce(np.minimum, margins) if way else np.zeros(sums.shape[1]))
        return reduce(np.maximum, rooms) if rooms else np.full(sums.shape[1], -np.inf)

    def verdicts(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For (states, outputs) scores: which states may have the target, and which surely do."""
        sums = self.weights @ scores.T
        return self.room(sums) >= 0, self.room(sums, surely=True) >= 0

    def _condition(self, weights: np.ndarray, needed: float, ample: float) -> Condition:
        noise = float(np.abs(weights).sum()) * self._noise
        return Condition(tuple(weights.tolist()), float(needed) - noise, float(ample) + noise)

    def _for_labels(self, target: Labels) -> list[Way]:
        wanted = target.accepts(self.classes)
        if wanted.all():
            return [()]
        # A wanted class wins just when one of them leads all those that are not wanted.
        score = np.array([[0.0], [1.0]]) if len(self._unit) == 1 else self._unit
        tie = 0.0 if self.form.link == "identity" else OUTPUT_NOISE
        return [
            tuple(
                self._condition(score[winner] - score[loser], -tie, tie) for loser in np.flatnonzero(~wanted)
            )
            for winner in np.flatnonzero(wanted)
        ]

    def _for_values(self, target: Between) -> list[Way]:
        way = []
        for sign, end in ((1, target.lo), (-1, target.hi)):
            if sign * end == np.inf:
                return []
            if np.isfinite(end):
                ends = end + sign * abs(end) * OUTPUT_NOISE * np.array([-1, 1])
                if self.form.link == "exp":
                    ends = np.log(np.maximum(ends, 1e-300))
                way.append(self._condition(sign * self._unit[0], *(sign * ends)))
        return [tuple(way)]

    def _for_chances(self, target: Probability) -> list[Way]:
        label, link = self.classes.index(target.label), self.form.link
        if link is None:  # nothing is known of how scores become probabilities
            return [(Condition((0.0,) * len(self._unit), 0.0, np.inf),)]
        binary = len(self._unit) == 1
        own = self._unit[0] * (2 * label - 1) if binary else self._unit[label]
        sides: list[list[Way]] = []
        for sign, end in ((1, target.at_least), (-1, target.at_most)):
            if end == (sign < 0):
                continue
            ends = end + sign * OUTPUT_NOISE * np.array([-1, 1])
            ends = sign * (ends - 0.5 * binary if link == "identity" else _logit(ends))
            if link == "identity" or binary:
                sides.append([(self._condition(sign * own, *ends),)])
                continue
            others = np.delete(self._unit, label, axis=0)
            leads = tuple(self._condition(sign * (own - other), *ends) for other in others)
            self._odds.append((sign, leads, leads[0].needed, leads[0].ample))
            if sign > 0:  # the odds against all the others are no better than against any one
                sides.append([tuple(lead._replace(ample=np.inf) for lead in leads)])
            else:  # and no worse than if all were as likely as the likeliest
                sides.append([(lead._replace(needed=lead.needed - np.log(len(leads))),) for lead in leads])
        return [sum(ways, ()) for ways in product(*sides)]


def _logit(chances: np.ndarray) -> np.ndarray:
    chances = np.clip(chances, 0.0, 1.0)
    with np.errstate(divide="ignore"):
        return np.log(chances) - np.log1p(-chances)
