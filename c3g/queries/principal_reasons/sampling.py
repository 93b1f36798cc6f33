"""Shapley values for any model, from random orders of the players (Štrumbelj and Kononenko, 2014).

A walk turns the row into a reference person, one player at a time. Each order is also walked backwards,
which is exact where features interact only in pairs. All rows get the same orders, so results repeat.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

PAIRS = 200  # of walks, shared evenly among the people
CELLS_AT_ONCE = 2_000_000
DOUBT = 2.0  # a value within this many standard errors of 0 may be a help, and counts as 0


def sampled_shortfalls(
    score: Callable[[np.ndarray], np.ndarray], states: np.ndarray, people: np.ndarray, player_of: np.ndarray
) -> np.ndarray:
    """(states, players): minus the Shapley values."""
    players, pairs_each = player_of.max() + 1, max(2, PAIRS // len(people))
    turns = np.tile(np.arange(players), (len(people) * pairs_each, 1))
    turns = np.random.default_rng(0).permuted(turns, axis=1)
    turns = np.stack([turns, players - 1 - turns], axis=1).reshape(-1, players)  # for each walk and player
    ends = people.repeat(2 * pairs_each, axis=0)

    shortfalls = np.empty((len(states), players))
    at_once = max(1, CELLS_AT_ONCE // (turns.size * states.shape[1]))
    for start in range(0, len(states), at_once):
        rows = states[start : start + at_once]
        gains = _gains(score, rows, ends, turns, player_of)
        gains = gains.reshape(len(rows), len(people), pairs_each, 2, players).mean(axis=3)
        means = gains.mean(axis=(1, 2))
        errors = np.sqrt(gains.var(axis=2, ddof=1).mean(axis=1) / (len(people) * pairs_each))
        shortfalls[start : start + at_once] = np.where(np.abs(means) > DOUBT * errors, means, 0.0)
    return shortfalls


def _gains(
    score: Callable[[np.ndarray], np.ndarray],
    rows: np.ndarray,
    ends: np.ndarray,
    turns: np.ndarray,
    player_of: np.ndarray,
) -> np.ndarray:
    """(rows, walks, players): what the score gains as each player takes the value at the walk's end."""
    differs = (rows[:, None] != ends) & ~(np.isnan(rows[:, None]) & np.isnan(ends))
    # The model is asked only after a step that changes something.
    moves = np.zeros((len(rows), *turns.shape), bool)
    for position in np.flatnonzero(player_of >= 0).tolist():
        moves[:, np.arange(len(turns)), turns[:, player_of[position]]] |= differs[:, :, position]
    row, walk, turn = np.nonzero(moves)
    turn_of_feature = np.where(player_of >= 0, turns[:, player_of], turns.shape[1])

    after = np.empty(len(row))
    step = CELLS_AT_ONCE // rows.shape[1]
    for start in range(0, len(row), step):
        part = slice(start, start + step)
        is_taken = turn_of_feature[walk[part]] <= turn[part, None]
        after[part] = score(np.where(is_taken, ends[walk[part]], rows[row[part]]))
    is_first = np.diff(row * len(turns) + walk, prepend=-1) != 0
    gains = np.zeros(moves.shape)
    gains[moves] = after - np.where(is_first, score(rows)[row], np.roll(after, 1))
    return np.take_along_axis(gains, turns[None], axis=2)
