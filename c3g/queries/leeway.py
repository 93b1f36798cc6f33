"""Leeway: a walk outward from each of the row's values, until the model, a rule or the range ends it.

A walk tries a value on each side of every breakpoint. Under arithmetic it then subdivides each gap whose two
ends lie in different linear pieces, or that nonlinear rules leave in doubt, down to single steps.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from c3g.causal import grid
from c3g.causal.breakpoints import steps_around
from c3g.causal.feature import Feature
from c3g.causal.intervention import OUTSIDE_THE_DATA, Intervention
from c3g.errors import C3GError
from c3g.models.forms import Scores
from c3g.models.targets import Labels, Probability
from c3g.queries.regions import works_throughout
from c3g.results.leeway import FeatureLeeway, Limit
from c3g.results.wording import rounded
from c3g.solve.batch import Batch
from c3g.solve.query import Query
from c3g.views.leeway import Leeway

PIECES = 32  # that a gap is cut into
GAPS_AT_ONCE = 2000
MOST_TRIALS = 20_000_000


@dataclass(eq=False)
class Walk:
    """The values to try for one feature, nearest first. One that has an order ends at the first to fail."""

    position: int
    values: np.ndarray
    reached: float | None  # the furthest value known to keep the outcome; None without an order
    limits: dict[float, Limit] | None = None  # of the values that fail, once the walk is over


def leeway(batch: Batch) -> Leeway:
    query, row, record = batch.first_query, batch.before[0], batch.rows
    query.model.need_form("leeway")
    (outcome,) = batch.outcome
    if not query.target.accepts(batch.outcome)[0]:
        raise C3GError(
            f"`target` is {query.target}, but the row's outcome is {rounded(outcome)}, so it has nothing to "
            "keep. `counterfactual` tells how to get there."
        )
    shown = [p for p, name in enumerate(query.causal.names) if name in record or name in query.causal.added]
    walks = {position: _walks(query, row, position) for position in shown}
    _finish(query, row, [walk for own in walks.values() for walk in own])
    features = []
    for position, own in walks.items():
        feature = query.features[position]
        value = record[feature.name] if feature.name in record else feature.decode(row[position])
        features.append(_described(feature, row[position], value, own))
    return Leeway(outcome, str(query.target), features)


def _walks(query: Query, row: np.ndarray, position: int) -> list[Walk]:
    """One down and one up, each ending outside the range; or one over all the other categories."""
    feature, old = query.features[position], row[position]
    if feature.categories is not None and (feature.unordered or feature.blank(old)):
        return [Walk(position, np.array([code for code in feature.choices if code != old], float), None)]
    if feature.blank(old):
        return []
    if feature.levels:
        values = np.arange(-1.0, feature.levels + 1)
    else:
        points = np.array([old])
        if feature.actionable:
            low, high = feature.reach(old)
            starts = query.breakpoints.starts(feature, row)
            points = np.append(starts[(starts > low) & (starts <= high)], [low, old, high])
        values = np.unique(steps_around(points, feature.step))
    return [Walk(position, values[values < old][::-1], old), Walk(position, values[values > old], old)]


def _finish(query: Query, row: np.ndarray, walks: list[Walk]) -> None:
    """Each round tries the values of all the walks that are not over."""
    trials = 0
    while walks:
        ends = np.cumsum([len(walk.values) for walk in walks])
        spans = [slice(end - len(walk.values), end) for walk, end in zip(walks, ends, strict=True)]
        trials += ends[-1]
        if trials > MOST_TRIALS:
            name = query.features[max(walks, key=lambda walk: len(walk.values)).position].name
            raise C3GError(f"{name!r} has too many steps to try. Declare a coarser step({name}, ...).")
        actions = np.full((ends[-1], len(row)), np.nan, order="F")
        for walk, span in zip(walks, spans, strict=True):
            actions[span, walk.position] = walk.values

        done = query.apply(row, actions)
        outcomes, keeps = np.full(len(actions), None, object), done.admissible.copy()
        outcomes[done.admissible] = query.model.outcomes(done.after[keeps], query.target)
        keeps[done.admissible] = query.target.accepts(outcomes[done.admissible])
        turns = _turns(query, done, outcomes, keeps)
        for walk, span in zip(walks, spans, strict=True):
            may_turn = turns[span] | _unproved(query, row, walk, keeps[span])
            failing = _advance(walk, query.features[walk.position], keeps[span], may_turn, len(walks))
            if failing is not None:
                walk.limits = {
                    walk.values[i]: _limit(done, span.start + i, walk.position, outcomes) for i in failing
                }
        walks = [walk for walk in walks if walk.limits is None]


def _turns(query: Query, done: Intervention, outcomes: np.ndarray, keeps: np.ndarray) -> np.ndarray:
    """Whether anything may change its verdict between each action and the one before it."""
    if not query.breakpoints.linked:
        return np.zeros(len(keeps), bool)
    signs, target, form = query.breakpoints.signs(done), query.target, query.model.form
    differ = (signs[1:] != signs[:-1]).any(axis=1) | (keeps[1:] != keeps[:-1])
    # One label is won on an unbroken interval, but the chance of one among many can rise and fall again.
    curved = isinstance(form, Scores) and bool(form.slopes) and len(form.intercept) > 2
    if isinstance(target, Labels) or (isinstance(target, Probability) and target.at_most < 1 and curved):
        differ |= outcomes[1:] != outcomes[:-1]
    return np.append(False, differ)


def _unproved(query: Query, row: np.ndarray, walk: Walk, keeps: np.ndarray) -> np.ndarray:
    """Under nonlinear rules: whether interval arithmetic fails to vouch for the gap before each value."""
    unproved = np.zeros(len(keeps), bool)
    if query.features[walk.position].categories is not None or not query.breakpoints.reaches_a_curve(
        walk.position
    ):
        return unproved
    if (stop := int(keeps.argmin())) > 1:
        ends = walk.values[: stop - 1], walk.values[1:stop]
        low, high = np.full((2, stop - 1, len(row)), np.nan)
        low[:, walk.position], high[:, walk.position] = np.minimum(*ends), np.maximum(*ends)
        unproved[1:stop] = ~works_throughout(query, row, low, high)
    return unproved


def _advance(
    walk: Walk, feature: Feature, keeps: np.ndarray, turns: np.ndarray, walks: int
) -> list[int] | None:
    """The places of the values that fail. None where the walk goes on, with finer values to try."""
    failing = np.flatnonzero(~keeps).tolist()
    if walk.reached is None:
        return failing
    stop = failing[0]
    values, step = walk.values[: stop + 1], feature.step
    counts = np.rint(values / step)
    middle = grid.multiple(np.rint((counts[:-1] + counts[1:]) / 2), step)
    divisible = (middle != values[:-1]) & (middle != values[1:])
    gaps = np.flatnonzero(turns[1 : stop + 1] & divisible)[: max(1, GAPS_AT_ONCE // walks)]
    if not len(gaps):
        walk.reached = values[stop - 1] if stop else walk.reached
        return [stop]
    finer = grid.multiple(np.rint(np.linspace(counts[gaps], counts[gaps + 1], PIECES + 1)), step)
    merged = np.unique(np.concatenate([values[gaps[0] :], middle[gaps], finer.ravel()]))
    walk.values = merged if values[0] < values[-1] else merged[::-1]
    return None


def _limit(done: Intervention, trial: int, position: int, outcomes: np.ndarray) -> Limit:
    """What makes one of the trials fail."""
    if done.admissible[trial]:
        return Limit("model", outcome=outcomes[trial])
    feature, broken = done.features[position], done.broken(trial)
    if bans := feature.declared("immutable", "indirect"):
        return Limit("rule", bans[0].source)
    if not feature.range[0] <= done.after[trial, position] <= feature.range[1]:
        for declared in feature.declared("range", "ordered"):
            if declared.source in broken:
                return Limit("range", declared.source)
    if any(source.file == OUTSIDE_THE_DATA for source in broken):
        return Limit("range")
    return Limit("rule", broken[0])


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
