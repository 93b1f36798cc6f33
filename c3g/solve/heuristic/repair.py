"""Repair operators: small changes that may make an inadmissible intervention admissible."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from c3g.causal.breakpoints import steps_around
from c3g.causal.intervention import Intervention
from c3g.language.formulas import Relation, Sum, reads, walk
from c3g.language.ground import Constraint
from c3g.solve.bound_model import BoundModel
from c3g.solve.heuristic.action_space import ActionSpace
from c3g.solve.memo import memoized

MOST_EDITS = 3000  # tried at once
NEWTON_STEPS = 6
ORDERS = 2  # orders in which features make up a sum


class Edit(NamedTuple):
    """Values to try for one feature, in some of the interventions."""

    rows: np.ndarray
    position: int
    values: np.ndarray  # (rows, choices)


class ConstraintScope(NamedTuple):
    """What bears on one constraint."""

    constraint: Constraint
    features: list[int]  # those that it reads, and their causes
    sums: list[Sum]  # of its comparisons


@memoized
def scopes(model: BoundModel) -> list[ConstraintScope]:
    causal, found = model.causal, []
    for constraint in causal.rules.constraints:
        features = {causal.index[name] for name, was in reads([constraint.body]) if not was}
        for position in reversed(causal.affected):
            if position in features:
                features |= causal.causes[position]
        sums = [test.sum for test in walk([constraint.body]) if isinstance(test, Relation)]
        found.append(ConstraintScope(constraint, sorted(features), sums))
    return found


def count_broken(done: Intervention, constraints: list[ConstraintScope]) -> np.ndarray:
    return sum((done.truth(scope.constraint.body) for scope in constraints), np.zeros(len(done.after), int))


def repairs(
    space: ActionSpace,
    done: Intervention,
    rows: np.ndarray,
    constraints: list[ConstraintScope],
    random: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Repairs for the first rule that each of `rows` breaks; and the row that each repair is for."""
    edits: list[Edit] = []
    found, origins, left = [space.nothing(0)], [rows[:0]], rows
    for scope in constraints:
        broken = done.truth(scope.constraint.body)
        members, left = left[broken[left]], left[~broken[left]]
        if len(members):
            edits += _one_feature(space, done, members, scope)
            for total in (each for each in scope.sums if not each.nonlinear):
                origins.append(np.tile(members[:MOST_EDITS], ORDERS))
                found.append(_several_features(space, done, origins[-1], total, random))
    edits += _smaller_actions(space, done, left)
    if edits:
        parents = np.concatenate([np.repeat(edit.rows, edit.values.shape[1]) for edit in edits])
        positions = np.concatenate([np.full(edit.values.size, edit.position) for edit in edits])
        values = np.concatenate([edit.values.ravel() for edit in edits])
        useful = np.flatnonzero(values != done.after[parents, positions])
        if len(useful) > MOST_EDITS:
            useful = np.sort(random.choice(useful, MOST_EDITS, replace=False))
        origins.append(parents[useful])
        found.append(_actions(done, origins[-1]))
        found[-1][np.arange(len(useful)), positions[useful]] = values[useful]
    return np.concatenate(found), np.concatenate(origins)


def _one_feature(
    space: ActionSpace, done: Intervention, rows: np.ndarray, scope: ConstraintScope
) -> Iterator[Edit]:
    """One feature of a constraint moved: to where a sum balances, else to each of its options."""
    solved = set()
    for total in scope.sums:
        for position, level in _roots(space, done, rows, total):
            yield Edit(rows, position, steps_around(level, space.step[position]).reshape(len(rows), -1))
            if not total.nonlinear:  # else there may be other roots, or none
                solved.add(position)
    for position in scope.features:
        if space.open[position] and (position not in solved or len(rows) == 1):
            yield Edit(rows, position, np.tile(space.options[position], (len(rows), 1)))


def _roots(
    space: ActionSpace, done: Intervention, rows: np.ndarray, total: Sum
) -> Iterator[tuple[int, np.ndarray]]:
    """For each open feature of the sum, its value at which the sum is 0; by Newton's method, if need be."""
    if not total.nonlinear:
        excess = done.truth.total(total)[0][rows]
        for position, coefficient in _movable(space, total).items():
            yield position, done.after[rows, position] - excess / coefficient
        return
    read = (space.causal.index[name] for name, was in total.reads() if not was)
    for position in (each for each in read if space.open[each]):
        after, step = done.after[rows], space.step[position]
        truth, level = space.causal.truth(after, done.before[rows]), after[:, position]
        for _ in range(NEWTON_STEPS):
            here = truth.total(total)[0]
            level += step
            slope = (truth.total(total)[0] - here) / step
            move = np.divide(here, slope, out=np.zeros(len(rows)), where=np.abs(slope) > 0)
            level[:] = np.clip(level - step - move, space.low[position], space.high[position])
        yield position, level


def _several_features(
    space: ActionSpace, done: Intervention, rows: np.ndarray, total: Sum, random: np.random.Generator
) -> np.ndarray:
    """A sum balanced by several features, in a random order, each going as far as it can or must."""
    terms, actions = _movable(space, total), _actions(done, rows)
    order = random.random((len(rows), len(terms))).argsort(axis=1)
    positions, slopes = np.array(list(terms), int)[order], np.array(list(terms.values()))[order]
    at = np.arange(len(rows))[:, None], positions
    now, excess = done.after[rows][at], done.truth.total(total)[0][rows, None]
    ends = np.where(excess * slopes > 0, space.low[positions], space.high[positions])
    room = np.maximum((now - ends) * slopes * np.sign(excess), 0)
    taken = np.clip(np.abs(excess) - (room.cumsum(axis=1) - room), 0, room)
    actions[at] = np.where(taken > 0, now - np.sign(excess) * taken / slopes, actions[at])
    return actions


def _smaller_actions(space: ActionSpace, done: Intervention, rows: np.ndarray) -> Iterator[Edit]:
    """Less of one action, where it goes against an effect or carries a feature where it may not go."""
    for position in space.options:
        if position in space.causal.ruled and len(acting := rows[done.direct[rows, position]]):
            start, end = done.settled[acting, position], done.after[acting, position]
            shares = [np.nan, 0.25, 0.5, 0.75] if space.graded[position] else [np.nan]
            yield Edit(acting, position, start[:, None] + np.outer(end - start, shares))


def _movable(space: ActionSpace, total: Sum) -> dict[int, float]:
    terms = {space.causal.index[name]: coefficient for coefficient, name, was in total.terms if not was}
    return {position: coefficient for position, coefficient in terms.items() if space.open[position]}


def _actions(done: Intervention, rows: np.ndarray) -> np.ndarray:
    return np.where(done.direct[rows], done.after[rows], np.nan)
