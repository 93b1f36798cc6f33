"""The steps of a plan, and the sentences that tell them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from c3g.features.feature import Feature
from c3g.features.intervention import Intervention
from c3g.results.changes import Change
from c3g.results.plain import listed, plain, said, sentence
from c3g.results.regions import Region


@dataclass(frozen=True)
class Step:
    """Actions that are taken together, and what follows. Each Change starts where the last step left off."""

    actions: tuple[Change, ...]
    effects: tuple[Change, ...]
    cost: float  # what this step adds, charges included
    outcome: Any  # once it is taken
    doing: tuple[str, ...] = field(repr=False)  # a phrase for each action
    following: tuple[str, ...] = field(repr=False)  # sentences on the effects

    def lines(self, region: Region | None = None) -> list[str]:
        """The sentence that says what to do, then those that say what follows."""
        phrases = []
        for action, phrase in zip(self.actions, self.doing, strict=True):
            others = region[action.feature].besides(action.after) if region else ""
            phrases.append(f"{phrase} ({others})" if others else phrase)
        return [sentence(("together, " if len(phrases) > 1 else "") + listed(phrases)), *self.following]

    def to_dict(self) -> dict[str, Any]:
        named = {name: getattr(self, name) for name in ("actions", "effects", "cost", "outcome")}
        return plain({**named, "text": str(self)})

    def __str__(self) -> str:
        return " ".join(self.lines())


def numbered(steps: Iterable[Step], region: Region | None = None) -> list[str]:
    lines = []
    for number, step in enumerate(steps, start=1):
        doing, *following = step.lines(region)
        lines += [f"{number}. {doing}", *(f"     {each}" for each in following)]
    return lines


def step_between(done: Intervention, last: int | None, now: int, acted: Iterable[int], outcome: Any) -> Step:
    """From one of the interventions in `done` to another, which also acts on `acted`. None is the row."""
    world, acted = done.world, list(acted)
    start = done.before[now] if last is None else done.after[last]
    settled, end = done.settled[now], done.after[now]
    members = {str(column) for group in world.one_hot_groups for column in group.arguments}

    def change(position: int, to: float, kind: str, cost: float) -> Change:
        feature, cause = world.features[position], done.causes(position)[now]
        before, rested, after = map(feature.decode, (start[position], settled[position], to))
        return Change(feature.name, before, rested, after, kind, cost, cause and str(cause))

    effects, following = [], []
    for position in world.affected:
        feature, to = world.features[position], (settled if position in acted else end)[position]
        if to != start[position] and not np.isnan(to):
            effects.append(change(position, to, "induced", 0.0))
            # An action's own sentence says where it starts, and a group's columns only spell its value.
            if feature.name not in members and position not in acted:
                following.append(_following(feature, start[position], to, effects[-1].rule))
    actions = [change(p, end[p], "direct", float(done.prices[now, p])) for p in acted]
    doing = [
        _doing(world.features[p], settled[p], end[p], action.rule if settled[p] != start[p] else None)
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
    origin = said(feature, start) + (f", where {moved_by} takes it," if moved_by else "")
    return f"{verb} {feature.name} from {origin} to {said(feature, end)}"


def _following(feature: Feature, start: float, end: float, rule: str | None) -> str:
    verb = _verb(feature, start, end, {"up": "rises", "down": "falls", "across": "changes"})
    place = f" ({rule})" if rule else ""
    return f"{feature.name} then {verb} from {said(feature, start)} to {said(feature, end)}{place}."


def _verb(feature: Feature, start: float, end: float, verbs: Mapping[str, str]) -> str:
    return verbs["across" if feature.unordered else "up" if end > start else "down"]
