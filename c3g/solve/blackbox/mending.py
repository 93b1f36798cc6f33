"""Changes to interventions that break a rule, each of which may mend it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from c3g.features.intervention import Intervention
from c3g.features.world import World
from c3g.language.formulas import Formula, Relation, Sum, reads, walk
from c3g.language.ground import Constraint
from c3g.solve.blackbox.levers import Levers, around


class Remedy(NamedTuple):
    """What bears on one constraint."""

    constraint: Constraint
    features: list[int]  # those that it reads, and their causes
    sums: list[Sum]  # its linear comparisons


def remedies(world: World) -> list[Remedy]:
    found = []
    for constraint in world.rules.constraints:
        features = _read(world, [constraint.body])
        for position in reversed(world.affected):
            if position in features:
                features |= _causes(world, position)
        sums = [test.sum for test in walk([constraint.body]) if isinstance(test, Relation)]
        found.append(Remedy(constraint, sorted(features), sums))
    return found


def _causes(world: World, position: int) -> set[int]:
    effects, shifts = world.effects.get(position, []), world.shifts.get(position, [])
    sums = [*(effect.bound for effect in effects), *(shift.amount for shift in shifts)]
    terms = [term for total in sums if isinstance(total, Sum) for term in total.terms if not term.was]
    bodies = [*(effect.body for effect in effects), *(shift.body for shift in shifts)]
    return _read(world, bodies) | {world.index[term.feature] for term in terms}


def breaches(done: Intervention, binding: list[Remedy]) -> np.ndarray:
    """(interventions, constraints): which are broken."""
    broken = [done.truth(remedy.constraint.body) for remedy in binding]
    return np.array(broken, bool).reshape(len(binding), len(done.after)).T


def mended(
    levers: Levers,
    done: Intervention,
    rows: np.ndarray,
    binding: list[Remedy],
    most: int,
    random: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """At most `most` interventions that differ from one of `rows` in one action; and which one that is."""
    edits = [
        (np.repeat(members, values.shape[1]), np.full(values.size, position), values.ravel())
        for members, position, values in _edits(levers, done, rows, binding)
    ]
    if not edits:
        return levers.nothing(0), rows[:0]
    parents, positions, values = map(np.concatenate, zip(*edits, strict=True))
    useful = np.flatnonzero(values != done.after[parents, positions])
    if len(useful) > most:
        useful = np.sort(random.choice(useful, most, replace=False))
    parents = parents[useful]
    actions = np.where(done.direct[parents], done.after[parents], np.nan)
    actions[np.arange(len(parents)), positions[useful]] = values[useful]
    return actions, parents


def _edits(
    levers: Levers, done: Intervention, rows: np.ndarray, binding: list[Remedy]
) -> Iterator[tuple[np.ndarray, int, np.ndarray]]:
    """Some of the rows, a feature, and (those rows, choices) values for it."""
    world, left = levers.world, rows
    for remedy in binding:
        broken = done.truth(remedy.constraint.body)
        members, left = left[broken[left]], left[~broken[left]]  # one constraint at a time
        if not len(members):
            continue
        solved = set()
        for total in remedy.sums:
            excess = done.truth.total(total)[0][members]
            for coefficient, name, was in total.terms:
                if not was and levers.open[position := world.index[name]]:
                    level = done.after[members, position] - excess / coefficient
                    yield members, position, around(level, levers.step[position])
                    solved.add(position)
        for position in remedy.features:
            if levers.open[position] and (position not in solved or len(rows) == 1):
                yield members, position, np.tile(levers.options[position], (len(members), 1))
    # The rest go against an effect, or one carries a feature where it may not go.
    for position in levers.options:
        if position in world.ruled and len(members := left[done.direct[left, position]]):
            start, end = done.settled[members, position], done.after[members, position]
            shares = [np.nan, 0.25, 0.5, 0.75] if levers.graded[position] else [np.nan]
            yield members, position, start[:, None] + np.outer(end - start, shares)


def _read(world: World, bodies: list[Formula]) -> set[int]:
    return {world.index[name] for name, was in reads(bodies) if not was}
