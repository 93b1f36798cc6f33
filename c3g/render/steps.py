"""The steps of a plan, each with the sentences that tell it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from c3g.causal.effects import is_exception
from c3g.causal.feature import Feature
from c3g.causal.intervention import Intervention
from c3g.causal.model import CausalModel
from c3g.causal.rows import encode_value
from c3g.language.ground import Source
from c3g.results.changes import Change
from c3g.results.regions import Region
from c3g.results.steps import Step
from c3g.results.wording import said, spoken


def numbered(steps: Iterable[Step], region: Region | None = None) -> list[str]:
    lines = []
    for number, step in enumerate(steps, start=1):
        doing, *following = step.lines(region)
        lines += [f"{number}. {doing}", *(f"     {each}" for each in following)]
    return lines


def step_between(done: Intervention, last: int | None, now: int, acted: Iterable[int], outcome: Any) -> Step:
    """From one of the interventions in `done` to another, which also acts on `acted`. None is the row."""
    causal, acted = done.causal, list(acted)
    start = done.before[now] if last is None else done.after[last]
    settled, end = done.settled[now], done.after[now]

    def change(position: int, to: float, kind: str, cost: float) -> Change:
        feature = causal.features[position]
        rules = ", ".join(map(str, _moved_by(done, position, last, now))) or None
        before, rested, after = map(feature.decode, (start[position], settled[position], to))
        return Change(feature.name, before, rested, after, kind, cost, rules)

    effects, following = [], []
    for position in causal.affected:
        to = (settled if position in acted else end)[position]
        if to != start[position] and not np.isnan(to):
            effects.append(change(position, to, "induced", 0.0))
            if position not in acted:  # an action's own sentence says where it starts
                following += what_follows(causal, effects[-1])
    actions = [change(p, end[p], "direct", float(done.prices[now, p])) for p in acted]
    doing = [
        _doing(causal.features[p], settled[p], end[p], action.rule if settled[p] != start[p] else None)
        for p, action in zip(acted, actions, strict=True)
    ]
    cost = float(done.cost[now] - (0.0 if last is None else done.cost[last]))
    return Step(tuple(actions), tuple(effects), cost, outcome, tuple(doing), tuple(following))


def _doing(feature: Feature, start: float, end: float, moved_by: str | None) -> str:
    if feature.blank(start):
        return f"fill in {feature.name} as {said(feature, end)}"
    if start == end:
        return f"keep {feature.name} at {said(feature, end)}"
    verb = _verb(feature, start, end, {"up": "raise", "down": "lower", "across": "change"})
    origin = _roughly(feature, start, end) + (f", where {moved_by} takes it," if moved_by else "")
    return f"{verb} {feature.name} from {origin} to {said(feature, end)}"


def what_follows(causal: CausalModel, change: Change) -> list[str]:
    """The sentence on an induced change. A group's columns only spell its value, and get none."""
    if any(change.feature in map(str, group.arguments) for group in causal.one_hot_groups):
        return []
    feature = causal[change.feature]
    start, end = encode_value(feature, change.before), encode_value(feature, change.after)
    verb = _verb(feature, start, end, {"up": "rises", "down": "falls", "across": "changes"})
    place = f" ({change.rule})" if change.rule else ""
    return [
        f"{feature.name} then {verb} from {_roughly(feature, start, end)} to {said(feature, end)}{place}."
    ]


def _moved_by(done: Intervention, position: int, last: int | None, now: int) -> list[Source]:
    """The effect that holds the value now; else the shifts that differ from the last step, or what let go."""
    if position not in done.causal.causes:
        return []
    causal, causes = done.causal, done.causes(position)
    effects = {effect.source for effect in causal.effects.get(position, ())}
    if causes[now] in effects:
        return [causes[now]]
    moved: dict[Source, float] = defaultdict(float)
    untouched = causal.truth(done.before[now : now + 1])
    for shift in causal.shifts.get(position, ()):
        if not is_exception(shift, untouched)[0]:
            amounts = done.truth(shift.body) * np.nan_to_num(done.truth.total(shift.amount)[0])
            moved[shift.source] += amounts[now] - (0.0 if last is None else amounts[last])
    released = [causes[last]] if last is not None and causes[last] in effects else []
    return [*(source for source, amount in moved.items() if amount), *released]


def _roughly(feature: Feature, start: float, end: float) -> str:
    """Only the new value must be exact, so an old one with endless decimals is cut short."""
    short = float(f"{start:.6g}")
    endless = float(f"{start:.10g}") != start and abs(start) < 1e6
    return f"about {spoken(short)}" if endless and (short - end) * (start - end) > 0 else said(feature, start)


def _verb(feature: Feature, start: float, end: float, verbs: Mapping[str, str]) -> str:
    return verbs["across" if feature.unordered else "up" if end > start else "down"]
