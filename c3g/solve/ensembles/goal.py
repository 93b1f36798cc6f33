"""A target as conditions on a model's scores."""

from __future__ import annotations

from itertools import product
from typing import NamedTuple

import numpy as np

from c3g.models.forms import Model, Scores
from c3g.models.scoring import probabilities
from c3g.models.targets import Between, Labels, Probability, Target

OUTPUT_NOISE = 1e-6  # a model may turn its scores into outputs in single precision


class Condition(NamedTuple):
    """`weights @ scores` is `needed` or more wherever the model meets it, and the model does from `ample` up."""

    weights: tuple[float, ...]
    needed: float
    ample: float


Way = tuple[Condition, ...]


class Goal:
    """A state has the target only if its scores meet every condition of one of the `ways`."""

    def __init__(self, model: Model, target: Target) -> None:
        assert isinstance(model.form, Scores)
        self.form, self.target, self.classes = model.form, target, model.classes or ()
        self._unit = np.eye(len(self.form.intercept))
        self._softmax = (
            isinstance(target, Probability) and self.form.link == "softmax" and len(self._unit) > 1
        )
        if isinstance(target, Labels):
            self.ways = self._for_labels(target)
        elif isinstance(target, Between):
            self.ways = self._for_values(target)
        else:
            self.ways = self._for_chances(target)

    def verdicts(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For (states, outputs) scores: which states may have the target, and which surely do."""
        may, sure = np.zeros((2, len(scores)), bool)
        if isinstance(self.target, Probability) and self._softmax:
            chances = probabilities(self.form, scores)
            assert chances is not None
            chance = chances[:, self.classes.index(self.target.label)]
            room = np.minimum(chance - (self.target.at_least or -1), self.target.at_most - chance)
            room = chance - self.target.at_least if self.target.at_most == 1 else room
            return room >= -(noise := self.form.noise + OUTPUT_NOISE), room > noise
        for way in self.ways:
            sums = scores @ np.array([c.weights for c in way]).reshape(len(way), len(self._unit)).T
            may |= (sums >= [condition.needed for condition in way]).all(axis=1)
            sure |= (sums >= [condition.ample for condition in way]).all(axis=1)
        return may, sure

    def _condition(self, weights: np.ndarray, needed: float, ample: float) -> Condition:
        noise = float(np.abs(weights).sum()) * self.form.noise + 1e-12
        return Condition(tuple(weights.tolist()), float(needed) - noise, float(ample) + noise)

    def _for_labels(self, target: Labels) -> list[Way]:
        wanted = target.accepts(self.classes)
        if wanted.all():
            return [()]
        # A wanted class wins just when one of them leads all the others that are not wanted.
        score = np.array([[0.0], [1.0]]) if len(self._unit) == 1 else self._unit
        tie = OUTPUT_NOISE if self.form.link == "softmax" else 0.0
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
            if link == "identity":
                sides.append([(self._condition(sign * own, *(sign * (ends - 0.5 * binary))),)])
            elif binary:
                sides.append([(self._condition(sign * own, *(sign * _logit(ends))),)])
            else:
                leads = [own - other for other in np.delete(self._unit, label, axis=0)]
                odds = float(_logit(ends)[0])
                if sign > 0:  # the odds against all the others are no better than against any one
                    sides.append([tuple(self._condition(lead, odds, np.inf) for lead in leads)])
                else:  # and no worse than if all were as likely as the likeliest
                    needed = -odds - np.log(len(leads))
                    sides.append([(self._condition(-lead, needed, np.inf),) for lead in leads])
        return [sum(ways, ()) for ways in product(*sides)]


def _logit(chances: np.ndarray) -> np.ndarray:
    chances = np.clip(chances, 0.0, 1.0)
    with np.errstate(divide="ignore"):
        return np.log(chances) - np.log1p(-chances)
