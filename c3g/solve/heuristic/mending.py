"""Changes to interventions that break a rule, each of which may mend it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from c3g.causal.intervention import Intervention
from c3g.causal.model import CausalModel
from c3g.language.formulas import Formula, Relation, Sum, reads, walk
from c3g.language.ground import Constraint
from c3g.solve.heuristic.levers import Levers, around

MOST_EDITS = 3000  # tried at once
SHARINGS = 2  # orders in which features make up a sum


class Edit(NamedTuple):
    """Values to try for one feature, in some of the interventions."""

    rows: np.ndarray
    position: int
    values: np.ndarray  # (rows, choices)


class Remedy(NamedTuple):
    """What bears on one constraint."""

    constraint: Constraint
    features: list[int]  # those that it reads, and their causes
    sums: list[Sum]  # its linear comparisons


def remedies(causal: CausalModel) -> list[Remedy]:
    found = []
    for constraint in causal.rules.constraints:
        features = _read(causal, [constraint.body])
        for position in reversed(causal.affected):
            if position in features:
                features |= _causes(causal, position)
        sums = [test.sum for test in walk([constraint.body]) if isinstance(test, Relation)]
        found.append(Remedy(constraint, sorted(features), sums))
    return found


def _causes(causal: CausalModel, position: int) -> set[int]:
    effects, shifts = causal.effects.get(position, []), causal.shifts.get(position, [])
    sums = [*(effect.bound for effect in effects), *(shift.amount for shift in shifts)]
    terms = [term for total in sums if isinstance(total, Sum) for term in total.terms if not term.was]
    bodies = [*(effect.body for effect in effects), *(shift.body for shift in shifts)]
    return _read(causal, bodies) | {causal.index[term.feature] for term in terms}


def breaches(done: Intervention, binding: list[Remedy]) -> np.ndarray:
    """(interventions, constraints): which are broken."""
    broken = [done.truth(remedy.constraint.body) for remedy in binding]
    return np.array(broken, bool).reshape(len(binding), len(done.after)).T


def mended(
    levers: Levers, done: Intervention, rows: np.ndarray, binding: list[Remedy], random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Repairs for the first rule that each of `rows` breaks; and the row that each repair is for."""
    edits: list[Edit] = []
    repairs, origins, left = [levers.nothing(0)], [rows[:0]], rows
    for remedy in binding:
        broken = done.truth(remedy.constraint.body)
        members, left = left[broken[left]], left[~broken[left]]
        if len(members):
            edits += _meeting(levers, done, members, remedy)
            for total in remedy.sums:
                origins.append(np.tile(members[:MOST_EDITS], SHARINGS))
                repairs.append(_shared_out(levers, done, origins[-1], total, random))
    edits += _retreating(levers, done, left)
    if edits:
        parents = np.concatenate([np.repeat(edit.rows, edit.values.shape[1]) for edit in edits])
        positions = np.concatenate([np.full(edit.values.size, edit.position) for edit in edits])
        values = np.concatenate([edit.values.ravel() for edit in edits])
        useful = np.flatnonzero(values != done.after[parents, positions])
        if len(useful) > MOST_EDITS:
            useful = np.sort(random.choice(useful, MOST_EDITS, replace=False))
        origins.append(parents[useful])
        repairs.append(_actions(done, origins[-1]))
        repairs[-1][np.arange(len(useful)), positions[useful]] = values[useful]
    return np.concatenate(repairs), np.concatenate(origins)


def _meeting(levers: Levers, done: Intervention, rows: np.ndarray, remedy: Remedy) -> Iterator[Edit]:
    """One feature of a constraint moved: to where a sum balances, else to each of its options."""
    solved = set()
    for total in remedy.sums:
        excess = done.truth.total(total)[0][rows]
        for position, coefficient in _movable(levers, total).items():
            level = done.after[rows, position] - excess / coefficient
            yield Edit(rows, position, around(level, levers.step[position]))
            solved.add(position)
    for position in remedy.features:
        if levers.open[position] and (position not in solved or len(rows) == 1):
            yield Edit(rows, position, np.tile(levers.options[position], (len(rows), 1)))


def _shared_out(
    levers: Levers, done: Intervention, rows: np.ndarray, total: Sum, random: np.random.Generator
) -> np.ndarray:
    """A sum balanced by several features, in a random order, each going as far as it can or must."""
    terms, actions = _movable(levers, total), _actions(done, rows)
    order = random.random((len(rows), len(terms))).argsort(axis=1)
    positions, slopes = np.array(list(terms), int)[order], np.array(list(terms.values()))[order]
    at = np.arange(len(rows))[:, None], positions
    now, excess = done.after[rows][at], done.truth.total(total)[0][rows, None]
    ends = np.where(excess * slopes > 0, levers.low[positions], levers.high[positions])
    room = np.maximum((now - ends) * slopes * np.sign(excess), 0)
    taken = np.clip(np.abs(excess) - (room.cumsum(axis=1) - room), 0, room)
    actions[at] = np.where(taken > 0, now - np.sign(excess) * taken / slopes, actions[at])
    return actions


def _retreating(levers: Levers, done: Intervention, rows: np.ndarray) -> Iterator[Edit]:
    """Less of one action, where it goes against an effect or carries a feature where it may not go."""
    for position in levers.options:
        if position in levers.causal.ruled and len(acting := rows[done.direct[rows, position]]):
            start, end = done.settled[acting, position], done.after[acting, position]
            shares = [np.nan, 0.25, 0.5, 0.75] if levers.graded[position] else [np.nan]
            yield Edit(acting, position, start[:, None] + np.outer(end - start, shares))


def _movable(levers: Levers, total: Sum) -> dict[int, float]:
    terms = {levers.causal.index[name]: coefficient for coefficient, name, was in total.terms if not was}
    return {position: coefficient for position, coefficient in terms.items() if levers.open[position]}


def _actions(done: Intervention, rows: np.ndarray) -> np.ndarray:
    return np.where(done.direct[rows], done.after[rows], np.nan)


def _read(causal: CausalModel, bodies: list[Formula]) -> set[int]:
    return {causal.index[name] for name, was in reads(bodies) if not was}
