"""What happens to a plan when somebody goes further than it says."""

from __future__ import annotations

import numpy as np

from c3g.causal import grid
from c3g.solve.domains import number_domain
from c3g.solve.query import Query

A_LITTLE = np.array([0.02, 0.05, 0.1, 0.2])  # of a move's own length
PROBES = 40  # of the data's values beyond a goal
MOST_BREAKPOINTS = 2000


def withstands_overshoot(query: Query, before: np.ndarray, actions: np.ndarray) -> np.ndarray:
    """For each row: whether it keeps the target when its numbers, singly or together, go a little further."""
    owners, trials = [], []
    for owner, (row, taken) in enumerate(zip(before, actions, strict=True)):
        together = np.tile(taken, (len(A_LITTLE), 1))
        for position in _moved_numbers(query, row, taken):
            alone = np.tile(taken, (len(A_LITTLE), 1))
            alone[:, position] = together[:, position] = _a_little_further(
                query, row, position, taken[position]
            )
            trials.append(alone)
            owners.append(owner)
        trials.append(together)
        owners.append(owner)
    rows = np.repeat(owners, len(A_LITTLE))
    done = query.apply(before[rows], np.concatenate(trials))
    undone = query.allows(done) & ~query.accepts(done)
    return np.bincount(rows[undone], minlength=len(before)) == 0


def room(query: Query, row: np.ndarray, actions: np.ndarray) -> dict[int, float]:
    """For each number that is moved, how much further it can go alone: the last value tried that works.

    That is infinite if all of them do, and the action's own value if the next fails or there is no next.
    """
    found = {}
    for position in _moved_numbers(query, row, actions):
        goal, sign = actions[position], np.sign(actions[position] - row[position])
        values = _beyond(query, row, position, goal)
        trials = np.tile(actions, (len(values), 1))
        trials[:, position] = values
        works = query.accepts(query.apply(row, trials)) if len(values) else np.zeros(1, bool)
        found[position] = sign * np.inf if works.all() else float(np.append(goal, values)[works.argmin()])
    return found


def _moved_numbers(query: Query, row: np.ndarray, actions: np.ndarray) -> list[int]:
    return [
        position
        for position in np.flatnonzero(~np.isnan(actions) & (actions != row)).tolist()
        if query.features[position].categories is None and not query.features[position].blank(row[position])
    ]


def _a_little_further(query: Query, row: np.ndarray, position: int, goal: float) -> np.ndarray:
    feature, move = query.features[position], goal - row[position]
    values = grid.multiple(np.rint((goal + move * A_LITTLE) / feature.step), feature.step)
    return np.clip(values, *number_domain(feature, row[position]))


def _beyond(query: Query, row: np.ndarray, position: int, goal: float) -> np.ndarray:
    """Values that an action may set beyond the goal, nearest first, and one in each cell."""
    feature, sign = query.features[position], np.sign(goal - row[position])
    low, high = number_domain(feature, row[position])
    column = query.model.sample[:, position]
    further = column[sign * column > sign * goal]
    starts = query.breakpoints.starts(feature, row)
    values = np.concatenate(
        [
            _a_little_further(query, row, position, goal),
            [goal + sign * feature.step, low, high],
            np.quantile(further, np.linspace(0, 1, PROBES), method="nearest") if len(further) else [],
            starts[:: len(starts) // MOST_BREAKPOINTS + 1],
        ]
    )
    values = np.unique(grid.multiple(np.rint(values / feature.step), feature.step))
    values = values[
        (low <= values) & (values <= high) & (sign * values > sign * goal) & ~feature.blank(values)
    ]
    return values if sign > 0 else values[::-1]
