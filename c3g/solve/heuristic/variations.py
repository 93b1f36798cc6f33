"""Random proposals: afresh, and bred from the best answers and the nearest misses."""

from __future__ import annotations

import numpy as np

from c3g.solve.heuristic.trials import Trials

ROUTES = 8  # parents of each kind, each acting on other features


def scattered(trials: Trials, count: int) -> np.ndarray:
    """Interventions of every size, the small ones more often."""
    levers, random = trials.levers, trials.random
    actions, positions = levers.nothing(count), levers.positions
    values = levers.drawn(np.tile(positions, count), random).reshape(count, -1)
    sizes = np.exp(random.uniform(np.log(2), np.log(len(positions) + 2), (count, 1)))
    chosen = random.random(values.shape).argsort(axis=1) < np.floor(sizes)
    actions[:, positions] = np.where(chosen, values, np.nan)
    return actions


def leaders(trials: Trials) -> np.ndarray:
    """The best answer on each of a few routes, the best first."""
    order = trials.all.order()
    return _routes(trials, order[trials.accepted[order]])


def near_misses(trials: Trials) -> np.ndarray:
    """Refused trials that would have beaten the best, those with the highest scores first."""
    rows = np.flatnonzero(~trials.accepted)
    if not trials.scored:
        return rows[:0]
    if trials.best is not None:
        rows = rows[trials.all.rank[rows, 0] <= trials.all.rank[trials.best, 0]]
    return _routes(trials, rows[np.lexsort((trials.all.cost[rows], np.abs(trials.margin[rows])))])


def bred(trials: Trials, parents: np.ndarray, examples: np.ndarray, count: int) -> np.ndarray:
    """Each takes something from one parent's actions, and adds something: a new action, or a mate's."""
    levers, random = trials.levers, trials.random
    rows, graded = np.arange(count), levers.graded
    chosen = random.choice(parents, count)
    actions, start = trials.all.actions[chosen], trials.all.settled[chosen]

    def sometimes(share: float) -> np.ndarray:
        return random.random((count, 1)) < share

    mates = np.concatenate([trials.all.actions[parents], examples])
    mates = mates[random.integers(len(mates), size=count)]
    crossing = sometimes(0.35) & (random.random(actions.shape) < random.random((count, 1)))
    actions = np.where(crossing, mates, actions)

    lots = np.where(np.isnan(actions), -1, random.random(actions.shape))
    one = (lots == lots.max(axis=1, keepdims=True)) & (lots >= 0)
    moves = np.nan_to_num(actions - start)
    moves *= np.where(one & sometimes(0.5), random.random((count, 1)), 1)
    moves *= np.exp(random.normal(size=actions.shape) * sometimes(0.3) * random.random((count, 1)))
    dropped = (one & sometimes(0.35)) | (sometimes(0.25) & (lots < random.random((count, 1))))
    moves[dropped], actions[dropped] = 0, np.nan

    size = np.where(graded, np.abs(trials.all.after[chosen] - start) / levers.width, 0).sum(axis=1)
    for share in (0.7, 0.2):
        adding, positions = sometimes(share)[:, 0], _affordable(trials, count)
        values = levers.drawn(positions, random)
        nudge = (
            size * levers.width[positions] * _spread(random, 0.05, 1, count) * random.choice([-1, 1], count)
        )
        anew = values - start[rows, positions]
        move = np.where((size > 0) & sometimes(0.7)[:, 0], moves[rows, positions] + nudge, anew)
        at = rows[adding], positions[adding]
        moves[at], actions[at] = move[adding], values[adding]

    moves = np.where(graded, np.clip(start + moves, levers.low, levers.high) - start, 0) * (moves != 0)
    actions = np.where(graded, np.where(moves == 0, np.nan, start + moves), actions)
    stretch = _stretch(trials, actions, start, chosen)
    return np.where(graded, start + (actions - start) * stretch[:, None], actions)


def _affordable(trials: Trials, count: int) -> np.ndarray:
    """Features drawn at random, but none whose every change costs more than the best answer."""
    levers, positions = trials.levers, trials.levers.positions
    if trials.best is not None and trials.question.aim == "cheapest":
        cheap = levers.graded[positions] | (levers.weight[positions] <= trials.all.cost[trials.best])
        positions = positions[cheap] if cheap.any() else positions
    return trials.random.choice(positions, count)


def _stretch(trials: Trials, actions: np.ndarray, start: np.ndarray, parents: np.ndarray) -> np.ndarray:
    """Factors for the graded moves, such that each intervention costs a little less than the best."""
    levers, random, count = trials.levers, trials.random, len(actions)
    free = np.where(random.random(count) < 0.5, 1.0, _spread(random, 0.5, 4, count))
    if trials.best is None or trials.question.aim != "cheapest" or levers.causal.cost == "l0":
        return free
    prices = levers.prices(actions, start)
    charges = trials.all.cost[parents] - levers.prices(trials.all.actions[parents], start).sum(axis=1)
    budget = trials.all.cost[trials.best] * (1 - _spread(random, 0.01, 0.5, count))
    room = budget - charges - prices[:, ~levers.graded].sum(axis=1)
    spent = prices[:, levers.graded].sum(axis=1)
    factor = np.divide(room, spent, out=np.ones(count), where=(room > 0) & (spent > 0))
    return np.sqrt(factor) if levers.causal.cost == "l2" else factor


def _spread(random: np.random.Generator, low: float, high: float, count: int) -> np.ndarray:
    return np.exp(random.uniform(np.log(low), np.log(high), count))


def _routes(trials: Trials, rows: np.ndarray) -> np.ndarray:
    routes: dict[bytes, int] = {}
    for row, idle in zip(rows.tolist(), np.isnan(trials.all.actions[rows]), strict=True):
        routes.setdefault(idle.tobytes(), row)
        if len(routes) == ROUTES:
            break
    return np.array(list(routes.values()), int)
