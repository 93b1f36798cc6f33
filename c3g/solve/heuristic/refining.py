"""Proposals close to an answer: each action left out, and each moved along its grid."""

from __future__ import annotations

import numpy as np

from c3g.solve.heuristic.trials import Trials

POINTS = 48  # on the lines through one answer, all its actions together
LEAST_POINTS = 6  # on each line
CLOSE = np.array([-0.03, -3e-3, -3e-4, 0.0, 3e-4, 3e-3, 0.03])  # around the share at which a score crosses


def stripped(trials: Trials, answer: int) -> np.ndarray:
    actions = trials.all.actions[answer]
    acted = np.flatnonzero(~np.isnan(actions)).tolist()
    return trials.levers.varied(actions, dict.fromkeys(acted, np.array([np.nan])))


def scaled(trials: Trials, answer: int, shares: np.ndarray) -> np.ndarray:
    """All graded moves, shrunk or grown together."""
    actions, start = trials.all.actions[answer], trials.all.settled[answer]
    return np.where(trials.levers.graded, start + np.outer(shares, actions - start), actions)


def slid(trials: Trials, answer: int) -> np.ndarray:
    """Each action moved towards the nearest value that is known to fail, down to a single step."""
    levers, actions = trials.levers, trials.all.actions[answer]
    acted = np.flatnonzero(~np.isnan(actions))
    failed = np.concatenate([trials.all.actions[~trials.accepted], trials.broken])
    margins = np.append(trials.margin[~trials.accepted], np.full(len(trials.broken), np.nan))
    differs = (failed != actions) & ~(np.isnan(failed) & np.isnan(actions))
    alone = differs.sum(axis=1) == 1
    points = max(LEAST_POINTS, POINTS // max(1, len(acted)))
    values = {}
    for position in acted.tolist():
        if not levers.graded[position]:
            values[position] = levers.options[position]
            continue
        now, start, step = actions[position], trials.all.settled[answer, position], levers.step[position]
        line = alone & differs[:, position]
        gaps = np.nan_to_num(failed[line, position], nan=start) - now
        ends = [start] if trials.question.aim == "cheapest" else [levers.low[position], levers.high[position]]
        found = [np.empty(0)]
        for way in (end - now for end in ends if end != now):
            ahead = np.flatnonzero((gaps * way > 0) & (np.abs(gaps) <= abs(way)))
            if len(ahead):
                nearest = ahead[np.abs(gaps[ahead]).argmin()]
                shares = np.append(
                    np.arange(1, points) / points, crossing(trials, answer, margins[line][nearest])
                )
                moves = gaps[nearest] * shares
            else:
                moves = way * np.geomspace(min(step / abs(way), 1), 1, points)
            found.append(now + np.append(moves, np.sign(way) * step * np.array([1, 2])))
        values[position] = np.concatenate(found)
    return levers.varied(actions, values)


def crossing(trials: Trials, trial: int, other: float) -> np.ndarray:
    """Shares of the way from a trial to a point whose margin is `other`, near where the margin is 0."""
    own = trials.margin[trial]
    return np.clip(own / (own - other) + CLOSE, 0, 1) if own >= 0 > other else np.empty(0)


def bridged(trials: Trials) -> np.ndarray:
    """For a target with two ends: points between the trials that just overshoot and just fall short."""
    margin, after = trials.margin, trials.all.after
    over, under = np.flatnonzero(~trials.accepted & (margin > 0)), np.flatnonzero(margin < 0)
    proposals = [trials.levers.nothing(0)]
    if len(under):
        cheap = over[np.argsort(trials.all.cost[over], kind="stable")[:3]]
        for trial in [*cheap, *over[np.argsort(margin[over], kind="stable")[:3]]]:
            apart = trials.levers.prices(after[under], after[trial])[:, trials.levers.open].sum(axis=1)
            other = under[apart.argmin()]
            shares = np.append(crossing(trials, trial, margin[other]), [0.25, 0.5, 0.75])
            between = after[trial] + np.outer(shares, after[other] - after[trial])
            idle = np.isnan(trials.all.actions[trial]) & np.isnan(trials.all.actions[other])
            proposals.append(np.where(trials.levers.graded & ~idle, between, trials.all.actions[trial]))
    return np.concatenate(proposals)
