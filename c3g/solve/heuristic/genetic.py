"""Random proposals, and the crossover and mutation of the best answers and the nearest misses."""

from __future__ import annotations

import numpy as np

from c3g.solve.heuristic.history import History

ROUTES = 8  # parents of each kind, each acting on other features


def random_proposals(history: History, count: int) -> np.ndarray:
    """Interventions of every size, the small ones more often."""
    space, random = history.space, history.random
    actions, positions = space.nothing(count), space.positions
    values = space.drawn(np.tile(positions, count), random).reshape(count, -1)
    sizes = np.exp(random.uniform(np.log(2), np.log(len(positions) + 2), (count, 1)))
    chosen = random.random(values.shape).argsort(axis=1) < np.floor(sizes)
    actions[:, positions] = np.where(chosen, values, np.nan)
    return actions


def elite(history: History) -> np.ndarray:
    """The best answer on each of a few routes, the best first."""
    order = history.all.order()
    return _routes(history, order[history.accepted[order]])


def near_misses(history: History) -> np.ndarray:
    """Refused trials that would have beaten the best, those with the highest scores first."""
    rows = np.flatnonzero(~history.accepted)
    if not history.scored:
        return rows[:0]
    if history.best is not None:
        rows = rows[history.all.key[rows, 0] <= history.all.key[history.best, 0]]
    return _routes(history, rows[np.lexsort((history.all.cost[rows], np.abs(history.margin[rows])))])


def offspring(history: History, parents: np.ndarray, examples: np.ndarray, count: int) -> np.ndarray:
    """Each takes something from one parent's actions, and adds something: a new action, or a mate's."""
    space, random = history.space, history.random
    rows, graded = np.arange(count), space.graded
    chosen = random.choice(parents, count)
    actions, start = history.all.actions[chosen], history.all.settled[chosen]

    def sometimes(share: float) -> np.ndarray:
        return random.random((count, 1)) < share

    mates = np.concatenate([history.all.actions[parents], examples])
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

    size = np.where(graded, np.abs(history.all.after[chosen] - start) / space.width, 0).sum(axis=1)
    for share in (0.7, 0.2):
        adding, positions = sometimes(share)[:, 0], _affordable(history, count)
        values = space.drawn(positions, random)
        nudge = (
            size
            * space.width[positions]
            * _log_uniform(random, 0.05, 1, count)
            * random.choice([-1, 1], count)
        )
        anew = values - start[rows, positions]
        move = np.where((size > 0) & sometimes(0.7)[:, 0], moves[rows, positions] + nudge, anew)
        at = rows[adding], positions[adding]
        moves[at], actions[at] = move[adding], values[adding]

    moves = np.where(graded, np.clip(start + moves, space.low, space.high) - start, 0) * (moves != 0)
    actions = np.where(graded, np.where(moves == 0, np.nan, start + moves), actions)
    stretch = _stretch(history, actions, start, chosen)
    return np.where(graded, start + (actions - start) * stretch[:, None], actions)


def _affordable(history: History, count: int) -> np.ndarray:
    """Features drawn at random, but none whose every change costs more than the best answer."""
    space, positions = history.space, history.space.positions
    if history.best is not None and history.query.aim == "cheapest":
        cheap = space.graded[positions] | (space.weight[positions] <= history.all.cost[history.best])
        positions = positions[cheap] if cheap.any() else positions
    return history.random.choice(positions, count)


def _stretch(history: History, actions: np.ndarray, start: np.ndarray, parents: np.ndarray) -> np.ndarray:
    """Factors for the graded moves, such that each intervention costs a little less than the best."""
    space, random, count = history.space, history.random, len(actions)
    free = np.where(random.random(count) < 0.5, 1.0, _log_uniform(random, 0.5, 4, count))
    if history.best is None or history.query.aim != "cheapest" or space.causal.cost == "l0":
        return free
    prices = space.prices(actions, start)
    charges = history.all.cost[parents] - space.prices(history.all.actions[parents], start).sum(axis=1)
    budget = history.all.cost[history.best] * (1 - _log_uniform(random, 0.01, 0.5, count))
    room = budget - charges - prices[:, ~space.graded].sum(axis=1)
    spent = prices[:, space.graded].sum(axis=1)
    factor = np.divide(room, spent, out=np.ones(count), where=(room > 0) & (spent > 0))
    return np.sqrt(factor) if space.causal.cost == "l2" else factor


def _log_uniform(random: np.random.Generator, low: float, high: float, count: int) -> np.ndarray:
    return np.exp(random.uniform(np.log(low), np.log(high), count))


def _routes(history: History, rows: np.ndarray) -> np.ndarray:
    routes: dict[bytes, int] = {}
    for row, idle in zip(rows.tolist(), np.isnan(history.all.actions[rows]), strict=True):
        routes.setdefault(idle.tobytes(), row)
        if len(routes) == ROUTES:
            break
    return np.array(list(routes.values()), int)
