"""The steps of a plan, each with the sentences that tell it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from c3g.causal.effects import is_exception
from c3g.causal.feature import Feature
from c3g.causal.intervention import Intervention
from c3g.causal.model import CausalModel
from c3g.causal.rows import encode_value
from c3g.language.ground import Source
from c3g.results.changes import Change, ends
from c3g.results.regions import Region
from c3g.results.steps import Move, Step, Way
from c3g.results.wording import Wording

FOLLOWING = {"raise": "rises", "lower": "falls", "change": "changes"}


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

    effects, told = [], []
    for position in causal.affected:
        to = (settled if position in acted else end)[position]
        if to != start[position] and not np.isnan(to):
            effects.append(change(position, to, "induced", 0.0))
            # An action's own sentence says where it starts.
            if position not in acted and not _spells_a_group(causal, effects[-1].feature):
                told.append(Move(effects[-1], _way(causal.features[position], start[position], to)))
    actions = [change(p, end[p], "direct", float(done.prices[now, p])) for p in acted]
    ways = [_way_of_action(causal.features[p], settled[p], end[p]) for p in acted]
    moves = list(map(Move, actions, ways))
    doing = [_doing(causal, move, settled[p] != start[p]) for p, move in zip(acted, moves, strict=True)]
    following = [line for move in told for line in what_follows(causal, move.change)]
    cost = float(done.cost[now] - (0.0 if last is None else done.cost[last]))
    return Step(
        tuple(actions),
        tuple(effects),
        cost,
        outcome,
        tuple(doing),
        tuple(following),
        (*moves, *told),
        Wording.of(causal),
    )


def _doing(causal: CausalModel, move: Move, was_carried: bool) -> str:
    (action, way), wording = move, Wording.of(causal)
    name, goal = wording.name(action.feature), wording.value(action.feature, action.after)
    if way in ("fill", "keep"):
        return f"fill in {name} as {goal}" if way == "fill" else f"keep {name} at {goal}"
    origin = wording.roughly(action.feature, action.settled, action.after)
    if was_carried and action.rule:
        origin += f", where {action.rule} takes it,"
    return f"{way} {name} from {origin} to {goal}"


def what_follows(causal: CausalModel, change: Change) -> list[str]:
    """The sentence on an induced change. A group's columns only spell its value, and get none."""
    if _spells_a_group(causal, change.feature):
        return []
    feature, wording = causal[change.feature], Wording.of(causal)
    verb = FOLLOWING[_way(feature, encode_value(feature, change.before), encode_value(feature, change.after))]
    (start, end), place = ends(change, wording), f" ({change.rule})" if change.rule else ""
    return [f"{wording.name(feature.name)} then {verb} from {start} to {end}{place}."]


def _spells_a_group(causal: CausalModel, name: str) -> bool:
    return any(name in map(str, group.arguments) for group in causal.one_hot_groups)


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


def _way_of_action(feature: Feature, start: float, end: float) -> Way:
    return "fill" if feature.blank(start) else "keep" if start == end else _way(feature, start, end)


def _way(feature: Feature, start: float, end: float) -> Way:
    return "change" if feature.unordered else "raise" if end > start else "lower"
