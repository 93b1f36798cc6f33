"""Which way each feature helps on average: its partial dependence, smoothed by isotonic regression.

A feature is set by an action, so its effects count too.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from c3g.causal.intervention import Intervention
from c3g.models.forms import DecisionList
from c3g.models.targets import Labels, Target
from c3g.queries.plans.clearance import clearance, examples, is_two_sided, level
from c3g.solve.bound_model import BoundModel

POINTS = 12  # quantiles at which a number is tried
MOST_ROWS, FEWEST_ROWS = 200, 20  # that are averaged over
STATES = 50_000  # for all the features together, as long as that leaves the fewest rows
# A trend's strength is the standard deviation that it gives the score, as a share of the score's own.
FAINT, WEAK, STRONG = 0.01, 0.03, 0.2
CHANCE, MOST_BY_CHANCE = 2.5, 0.1  # a model fits trends of up to about this / sqrt(rows) to pure noise
FIT = 0.6  # the share of the curve's variance that a trend must explain
PEAK_GAIN = 0.2  # a peak must explain this much more than a straight rise or fall does, and be no faint one
ASSOCIATION = 0.05  # a correlation that supports a trend,
CLEAR_ASSOCIATION = 0.15  # and one that does where the other features all but determine this one
COLLINEAR = 0.8  # the share of a feature's variance that the others explain: a variance inflation of 5
MOST_DUMMIES = 10  # for a category, in that regression
MOST_TIERS = 5

Twins = Mapping[int, tuple[int, Mapping[float, float]]]  # a feature -> one that repeats it, and in what words


class Trend(NamedTuple):
    shape: Literal["rises", "falls", "peaks", "none", "collinear"]
    peak: float = np.nan
    leaning: int = 0  # for a trend that is too doubtful to act on: 1 if it is up, and -1 if it is down


class PartialDependence(NamedTuple):
    values: np.ndarray  # of the feature, in order
    shares: np.ndarray  # of the data, that each value stands for
    heights: np.ndarray  # the mean score, in standard deviations of the score


class Dependence:
    """Of one model's score. Where there are no scores, it is of the share of `models` that accept."""

    def __init__(self, models: Sequence[BoundModel], target: Target, features: int, twins: Twins) -> None:
        self.models, self.target, self.twins = models, target, twins
        self.causal, self.examples = models[0].causal, examples(models[0])
        self.scores = self._scores(self.examples)
        self.accepted = self.examples[models[0].reaches(self.examples, target)]
        self.spread = float(self.scores.std()) or 1.0
        # Rules are quick, and each may concern few people.
        is_rules = isinstance(models[0].form, DecisionList)
        by_chance = 0.0 if is_rules else min(CHANCE / len(models[0].sample) ** 0.5, MOST_BY_CHANCE)
        self.weak = max(WEAK, by_chance)
        rows = int(np.clip(STATES // (POINTS * max(features, 1)), FEWEST_ROWS, MOST_ROWS))
        self.rows = self.examples[: rows * (5 if is_rules else 1)]

    def trend(self, position: int, values: np.ndarray, column: np.ndarray) -> Trend:
        """`values` are those to try, in order, and `column` holds the data's."""
        curve = self._curve(position, values, column)
        # What the user says a feature causes is no noise, however few people have the value that does it.
        is_cause = any(position in causes for causes in self.causal.causes.values())
        if is_cause:
            curve = curve._replace(shares=np.full(len(values), 1 / len(values)))
        total = _variance(curve.heights, curve.shares)
        slope = np.cov(np.cumsum(curve.shares), curve.heights, aweights=curve.shares, ddof=0)[0, 1]
        unclear = Trend("none", leaning=int(np.sign(slope)) if total >= FAINT**2 else 0)
        if total < self.weak**2:
            return unclear

        def fit(smooth: np.ndarray) -> float:
            return 1 - float(np.average((curve.heights - smooth) ** 2, weights=curve.shares)) / total

        peaks = [_peaking(curve, top) for top in range(len(values) + 1)]
        monotone, peak = max(peaks[0], peaks[-1], key=fit), max(peaks, key=fit)
        smooth = (
            peak if fit(peak) - fit(monotone) > max(PEAK_GAIN, (WEAK + self.weak) ** 2 / total) else monotone
        )
        strength = _variance(smooth, curve.shares) ** 0.5
        if fit(smooth) < FIT or strength < self.weak:
            return unclear
        # A trend that people's own scores do not show may be an artefact of correlated columns.
        association = 1.0 if is_cause else self._association(position, values, smooth)
        if association < ASSOCIATION and strength < STRONG:
            return unclear
        if association < CLEAR_ASSOCIATION and self._explained_by_others(position) > COLLINEAR:
            return Trend("collinear")
        if smooth is monotone:
            return Trend("rises" if smooth[-1] > smooth[0] else "falls")
        top = np.flatnonzero(smooth == smooth.max())
        return Trend("peaks", values[top[len(top) // 2]])

    def tiers(self, position: int, codes: np.ndarray, column: np.ndarray) -> list[list[float]]:
        """The categories in groups, from the least helpful up. Within a group they are alike."""
        heights = self._curve(position, codes, column).heights
        width = max(WEAK + self.weak, np.ptp(heights) / MOST_TIERS)
        found: list[list[float]] = []
        floor = -np.inf
        for place in np.argsort(heights, kind="stable"):
            if heights[place] > floor + width:
                found.append([])
                floor = heights[place]
            found[-1].append(float(codes[place]))
        return found

    def _curve(self, position: int, values: np.ndarray, column: np.ndarray) -> PartialDependence:
        before = np.tile(self.rows, (len(values), 1))
        actions = np.full(before.shape, np.nan)
        actions[:, position] = np.repeat(values, len(self.rows))
        if position in self.twins:
            twin, says = self.twins[position]
            actions[:, twin] = np.repeat([says.get(value, np.nan) for value in values], len(self.rows))
        after = Intervention(self.causal, before, actions).after
        heights = self._scores(after).reshape(len(values), -1).mean(axis=1) / self.spread
        counts = 1 + np.bincount(((values[:-1] + values[1:]) / 2).searchsorted(column), minlength=len(values))
        return PartialDependence(values, counts / counts.sum(), heights)

    def _scores(self, states: np.ndarray) -> np.ndarray:
        model, target = self.models[0], self.target
        if is_two_sided(target):
            assert not isinstance(target, Labels)
            return level(model, states, target)
        scores = clearance(model, states, target)
        if np.isfinite(scores).all():
            return scores
        return np.mean([each.reaches(states, target) for each in self.models], axis=0)

    def _association(self, position: int, values: np.ndarray, smooth: np.ndarray) -> float:
        """The correlation, over real people, of the score with what the trend makes of their own value."""
        own = self.examples[:, position]
        known = ~self.causal.features[position].blank(own)
        expected, scores = np.interp(own[known], values, smooth), self.scores[known]
        if len(scores) < 2 or not (np.ptp(expected) and np.ptp(scores)):
            return 0.0
        return float(np.corrcoef(expected, scores)[0, 1])

    def _explained_by_others(self, position: int) -> float:
        """The adjusted R squared of the feature's regression on the others that the model reads."""
        rows = self.examples[~self.causal.features[position].blank(self.examples[:, position])]
        columns = [np.ones(len(rows))]
        for other in self.models[0].read:
            feature, column = self.causal.features[other], rows[:, other]
            if feature.unordered:
                columns += [column == code for code in range(min(len(feature.codes), MOST_DUMMIES))]
            elif other != position:
                columns.append(np.where(feature.blank(column), 0.0, column - feature.typical) / feature.width)
        own, design = rows[:, position], np.column_stack(columns)
        if len(own) < 2 * len(columns) or not np.ptp(own):
            return 0.0
        coefficients, _, rank, _ = np.linalg.lstsq(design, own)
        return float(1 - ((own - design @ coefficients) ** 2).sum() / (len(own) - rank) / own.var(ddof=1))


def points_of(amounts: np.ndarray) -> np.ndarray:
    """Values of the data that cover it evenly, also beside a value that most rows share."""
    values, counts = np.unique(amounts, return_counts=True)
    if len(values) <= 2 * POINTS:
        return values
    commonest = values[counts.argmax()]
    shares = np.linspace(0.01, 0.99, POINTS)
    return np.union1d(np.quantile(amounts[amounts != commonest], shares, method="nearest"), [commonest])


def _peaking(curve: PartialDependence, top: int) -> np.ndarray:
    """The nearest curve that rises over the first `top` values, and falls over the rest."""
    heights, shares = curve.heights, curve.shares
    return np.append(_rising(heights[:top], shares[:top]), -_rising(-heights[top:], shares[top:]))


def _rising(heights: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Isotonic regression, by pooling adjacent violators. scikit-learn's takes a second to import."""
    pools: list[tuple[float, float, int]] = []
    for height, share in zip(heights.tolist(), shares.tolist(), strict=True):
        size = 1
        while pools and pools[-1][0] > height:
            other_height, other_share, other_size = pools.pop()
            height = (height * share + other_height * other_share) / (share + other_share)
            share, size = share + other_share, size + other_size
        pools.append((height, share, size))
    return np.array([height for height, _, size in pools for _ in range(size)])


def _variance(values: np.ndarray, shares: np.ndarray) -> float:
    return float(shares @ (values - shares @ values) ** 2)
