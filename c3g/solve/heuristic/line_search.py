"""Proposals close to an answer: each action left out, and line searches along each."""

from __future__ import annotations

import numpy as np

from c3g.solve.heuristic.history import History

POINTS = 48  # on the lines through one answer, all its actions together
LEAST_POINTS = 6  # on each line
SHRINKS = np.array([0.1, 0.25, 0.4, 0.55, 0.7, 0.8, 0.9, 0.95, 0.98])
CLOSE = np.array([-0.03, -3e-3, -3e-4, 0.0, 3e-4, 3e-3, 0.03])  # around the share at which a score crosses


def without_each(history: History, answer: int) -> np.ndarray:
    actions = history.all.actions[answer]
    acted = np.flatnonzero(~np.isnan(actions)).tolist()
    return history.space.varied(actions, dict.fromkeys(acted, np.array([np.nan])))


def shrunk(history: History, answer: int) -> np.ndarray:
    """All graded moves, made shorter together."""
    actions, start = history.all.actions[answer], history.all.settled[answer]
    return np.where(history.space.graded, start + np.outer(SHRINKS, actions - start), actions)


def along_each(history: History, answer: int) -> np.ndarray:
    """Each action moved towards the nearest value that is known to fail, down to a single step."""
    space, actions = history.space, history.all.actions[answer]
    acted = np.flatnonzero(~np.isnan(actions))
    failed = np.concatenate([history.all.actions[~history.accepted], history.inadmissible])
    margins = np.append(history.margin[~history.accepted], np.full(len(history.inadmissible), np.nan))
    differs = (failed != actions) & ~(np.isnan(failed) & np.isnan(actions))
    alone = differs.sum(axis=1) == 1
    points = max(LEAST_POINTS, POINTS // max(1, len(acted)))
    values = {}
    for position in acted.tolist():
        if not space.graded[position]:
            values[position] = space.options[position]
            continue
        now, start, step = actions[position], history.all.settled[answer, position], space.step[position]
        line = alone & differs[:, position]
        gaps = np.nan_to_num(failed[line, position], nan=start) - now
        ends = [start] if history.query.aim == "cheapest" else [space.low[position], space.high[position]]
        found = [np.empty(0)]
        for way in (end - now for end in ends if end != now):
            ahead = np.flatnonzero((gaps * way > 0) & (np.abs(gaps) <= abs(way)))
            if len(ahead):
                nearest = ahead[np.abs(gaps[ahead]).argmin()]
                shares = np.append(
                    np.arange(1, points) / points, _crossing(history, answer, margins[line][nearest])
                )
                moves = gaps[nearest] * shares
            else:
                moves = way * np.geomspace(min(step / abs(way), 1), 1, points)
            found.append(now + np.append(moves, np.sign(way) * step * np.array([1, 2])))
        values[position] = np.concatenate(found)
    return space.varied(actions, values)


def _crossing(history: History, trial: int, other: float) -> np.ndarray:
    """Shares of the way from a trial to a point whose margin is `other`, near where the margin is 0."""
    own = history.margin[trial]
    return np.clip(own / (own - other) + CLOSE, 0, 1) if own >= 0 > other else np.empty(0)


def between_overshoots(history: History) -> np.ndarray:
    """For a target with two ends: points between the trials that just overshoot and just fall short."""
    margin, after = history.margin, history.all.after
    over, under = np.flatnonzero(~history.accepted & (margin > 0)), np.flatnonzero(margin < 0)
    proposals = [history.space.nothing(0)]
    if len(under):
        cheap = over[np.argsort(history.all.cost[over], kind="stable")[:3]]
        for trial in [*cheap, *over[np.argsort(margin[over], kind="stable")[:3]]]:
            apart = history.space.prices(after[under], after[trial])[:, history.space.open].sum(axis=1)
            other = under[apart.argmin()]
            shares = np.append(_crossing(history, trial, margin[other]), [0.25, 0.5, 0.75])
            between = after[trial] + np.outer(shares, after[other] - after[trial])
            idle = np.isnan(history.all.actions[trial]) & np.isnan(history.all.actions[other])
            proposals.append(np.where(history.space.graded & ~idle, between, history.all.actions[trial]))
    return np.concatenate(proposals)
