"""Leeway: walks outward from each of the row's values, until the model, a rule or the range says stop."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from c3g.causal import grid
from c3g.causal.feature import Feature
from c3g.causal.intervention import OUTSIDE_THE_DATA, Intervention
from c3g.errors import C3GError
from c3g.models.targets import Labels, Probability
from c3g.queries.stretches import Stretches
from c3g.results.leeway import FeatureLeeway, Limit
from c3g.results.wording import rounded
from c3g.solve.batch import Batch
from c3g.solve.milp.linked import needs_arithmetic
from c3g.views.leeway import Leeway

PIECES = 32  # that a stretch is cut into, when its ends differ
GAPS_AT_ONCE = 2000
MOST_TRIALS = 20_000_000


@dataclass(eq=False)
class Walk:
    """The values to try for one feature, nearest first. One that has an order ends at the first to fail."""

    position: int
    values: np.ndarray
    reached: float | None  # the furthest value known to keep the outcome; None without an order
    limits: dict[float, Limit] | None = None  # of the values that fail, once the walk is over


def leeway(asking: Batch) -> Leeway:
    problem, row, target = asking.model, asking.before[0], asking.first_query.target
    problem.need_form("leeway")
    (outcome,) = asking.outcome
    if not target.accepts(asking.outcome)[0]:
        raise C3GError(
            f"`target` is {target}, but the row's outcome is {rounded(outcome)}, so it has nothing to keep. "
            "`counterfactual` tells how to get there."
        )
    walker = Walker(asking)
    causal = problem.causal
    groups = {group.feature for group in causal.one_hot_groups}
    shown = [p for p, name in enumerate(causal.names) if name in asking.rows or name in groups]
    walks = {position: walker.plan(position) for position in shown}
    walker.finish([walk for planned in walks.values() for walk in planned])
    features = []
    for position, planned in walks.items():
        feature = causal.features[position]
        value = asking.rows[feature.name] if feature.name in asking.rows else feature.decode(row[position])
        features.append(_described(feature, row[position], value, planned))
    return Leeway(outcome, str(target), features)


class Walker:
    def __init__(self, asking: Batch) -> None:
        self.problem, self.row, self.question = asking.model, asking.before[0], asking.first_query
        self.features = self.problem.causal.features
        self.stretches = self.problem.kept("stretches", lambda: Stretches(self.problem))
        self.linked = self.problem.kept("linked", lambda: needs_arithmetic(self.problem))

    def plan(self, position: int) -> list[Walk]:
        """A walk down and a walk up, with a value on either side of each threshold."""
        feature, old = self.features[position], self.row[position]
        if feature.categories is not None and (feature.unordered or feature.blank(old)):
            return [Walk(position, np.array([code for code in feature.choices if code != old], float), None)]
        if feature.blank(old):
            return []
        if feature.levels:
            values = np.arange(-1.0, feature.levels + 1)
        else:
            marks = np.array([old])
            if feature.actionable:
                low, high = feature.reach(old)
                marks = self.stretches.thresholds(position, self.row)
                marks = np.append(marks[(marks > low) & (marks < high)], [low, old, high])
            counts = np.rint(marks / feature.step)[:, None]
            values = grid.multiple(np.unique(counts + _stride(counts) * [-1, 0, 1]), feature.step)
        return [Walk(position, values[values < old][::-1], old), Walk(position, values[values > old], old)]

    def finish(self, walks: list[Walk]) -> None:
        """Tries every walk's values in one batch, and again more finely where arithmetic calls for it."""
        trials = 0
        while walks:
            ends = np.cumsum([len(walk.values) for walk in walks])
            spans = [slice(end - len(walk.values), end) for walk, end in zip(walks, ends, strict=True)]
            if (trials := trials + ends[-1]) > MOST_TRIALS:
                name = self.features[max(walks, key=lambda walk: len(walk.values)).position].name
                raise C3GError(f"{name!r} has too many steps to try. Declare a coarser step({name}, ...).")
            actions = np.full((ends[-1], len(self.row)), np.nan, order="F")
            for walk, span in zip(walks, spans, strict=True):
                actions[span, walk.position] = walk.values
            done = self.problem.apply(self.row, actions, self.question)
            outcomes, keeps = np.full(len(actions), None, object), done.admissible.copy()
            outcomes[done.admissible] = self.problem.outcomes(done.after[keeps], self.question.target)
            keeps[done.admissible] = self.question.target.accepts(outcomes[done.admissible])
            turns = self._turns(done, outcomes, keeps) if self.linked else np.zeros(len(keeps), bool)
            for walk, span in zip(walks, spans, strict=True):
                failing = self._advance(walk, keeps[span], turns[span], max(1, GAPS_AT_ONCE // len(walks)))
                if failing is not None:
                    walk.limits = {
                        walk.values[i]: self._limit(walk.position, done, span.start + i, outcomes)
                        for i in failing
                    }
            walks = [walk for walk in walks if walk.limits is None]

    def _turns(self, done: Intervention, outcomes: np.ndarray, keeps: np.ndarray) -> np.ndarray:
        """Whether anything may turn between each action and the one before it."""
        sides, target = self.stretches.sides(done), self.question.target
        differ = (sides[1:] != sides[:-1]).any(axis=1) | (keeps[1:] != keeps[:-1])
        # One label is won on an unbroken stretch, but the chance of one among many can rise and fall again.
        many = len(self.problem.imported.classes or ()) > 2
        peaks = isinstance(target, Probability) and many and target.at_most < 1 and self.stretches.slopes
        if isinstance(target, Labels) or peaks:
            differ |= outcomes[1:] != outcomes[:-1]
        return np.append(False, differ)

    def _advance(self, walk: Walk, keeps: np.ndarray, turns: np.ndarray, most: int) -> list[int] | None:
        """The places of the values that fail; or None, with finer values to try next."""
        failing = np.flatnonzero(~keeps).tolist()
        if walk.reached is None:
            return failing
        stop, step = failing[0], self.features[walk.position].step
        counts = np.rint(walk.values[: stop + 1] / step)
        gaps = np.flatnonzero(turns[1 : stop + 1] & (np.abs(np.diff(counts)) > _stride(counts[1:])))[:most]
        if not len(gaps):
            walk.reached = walk.values[stop - 1] if stop else walk.reached
            return [stop]
        finer = np.rint(np.linspace(counts[gaps], counts[gaps + 1], PIECES + 1))
        merged = np.unique(np.append(counts[gaps[0] :], finer))
        walk.values = grid.multiple(merged if counts[0] < counts[-1] else merged[::-1], step)
        return None

    def _limit(self, position: int, done: Intervention, trial: int, outcomes: np.ndarray) -> Limit:
        if done.admissible[trial]:
            return Limit("model", outcome=outcomes[trial])
        feature = self.features[position]
        if bans := feature.declared("immutable", "indirect"):
            return Limit("rule", bans[0].source)
        broken, value = done.broken(trial), done.after[trial, position]
        for declared in () if feature.range[0] <= value <= feature.range[1] else feature.declarations:
            if declared.kind in ("range", "ordered") and declared.source in broken:
                return Limit("range", declared.source)
        if any(source.file == OUTSIDE_THE_DATA for source in broken):
            return Limit("range")
        return Limit("rule", broken[0])


def _stride(counts: np.ndarray) -> np.ndarray:
    """One step, or as many as it takes to reach another float."""
    return np.maximum(1, np.spacing(np.abs(counts)))


def _described(feature: Feature, old: float, value: Any, walks: list[Walk]) -> FeatureLeeway:
    if not walks:
        return FeatureLeeway(feature.name, value)
    if len(walks) == 1:
        limits = walks[0].limits or {}
        kept = [feature.decode(code) for code in walks[0].values if code not in limits]
        excluded = tuple((feature.decode(code), limit) for code, limit in limits.items())
        return FeatureLeeway(feature.name, value, categories=(value, *kept), excluded=excluded)
    low, high = (float(walk.reached or 0) for walk in walks)
    below, above = (limit for walk in walks for limit in (walk.limits or {}).values())
    least, greatest = feature.range if feature.levels else feature.reach(old)
    levels = feature.categories[int(low) : int(high) + 1] if feature.categories else None
    span = (feature.decode(least), feature.decode(greatest)) if np.isfinite(greatest - least) else None
    ends = feature.decode(low), feature.decode(high)
    return FeatureLeeway(feature.name, value, *ends, below, above, levels, span=span)
