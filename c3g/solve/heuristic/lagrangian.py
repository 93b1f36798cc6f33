"""Wachter et al.'s search: minimise the cost less the score times a rising Lagrange multiplier.

There is no gradient, so the score is probed one move at a time around a centre, and taken to add up.
"""

from __future__ import annotations

import numpy as np

from c3g.solve.heuristic.history import History

MULTIPLIERS = 24
# Scores do not quite add up, so the aim varies: in shares of what a refused centre lacks,
SHARES = np.array([0.5, 0.7, 0.85, 1.0, 1.15, 1.4, 2.0, 3.0])
# and around the target, in shares of what the row lacks, for an accepted one.
SLACKS = np.array([-0.1, -0.03, 0.0, 0.01, 0.03, 0.1])
EACH_AIM = 3  # proposals


def probes(history: History, centre: int) -> np.ndarray:
    """The centre with one feature moved, by amounts on the scale of the best answer."""
    space, found = history.space, history.all.take(np.array(centre))
    if history.best is None or history.query.aim != "cheapest" or space.causal.cost == "l0":
        return space.varied(found.actions, {p: np.append(v, np.nan) for p, v in space.options.items()})
    budget = history.all.cost[history.best]
    reach = budget / np.maximum(space.weight, 1e-9)
    reach = np.minimum(np.sqrt(reach) if space.causal.cost == "l2" else reach, 1) * space.width
    values = {}
    for position, options in space.options.items():
        start, now = found.settled[position], found.after[position]
        if space.graded[position]:
            moves = np.maximum(reach[position] * np.array([0.15, 0.5]), space.step[position])
            back = start + (now - start) * np.array([0.4, 0.8] if now != start else [])
            values[position] = np.concatenate([now + moves, now - moves, back, [np.nan]])
        else:
            values[position] = np.append(options if space.weight[position] < budget else [], np.nan)
    return space.varied(found.actions, values)


def combined(history: History, centre: int, probed: np.ndarray) -> np.ndarray:
    """The cheapest sums of the probed moves that should reach the target."""
    base, margin = history.all.actions[centre], history.margin
    moves = history.all.actions[probed]
    differs = (moves != base) & ~(np.isnan(moves) & np.isnan(base))
    real = differs.any(axis=1)
    moves, differs, probed = moves[real], differs[real], probed[real]
    gain, price = margin[probed] - margin[centre], history.all.cost[probed] - history.all.cost[centre]
    rates = price[gain * price > 0] / gain[gain * price > 0]
    if not len(rates):
        return history.space.nothing(0)

    # For each multiplier, the moves that pay for themselves, best first, each feature once.
    multipliers = np.quantile(rates, np.linspace(0, 1, MULTIPLIERS) ** 2) * (1 + 1e-6)
    worth = np.outer([0, *multipliers], gain) - price
    every = np.arange(len(worth))
    plans = np.tile(base, (len(worth), 1))
    gains, prices = np.zeros((2, len(worth)))
    clashes, overlap = np.zeros(worth.shape, bool), differs.T.astype(np.float32, order="C")
    for _ in range(len(base) if history.query.max_changes is None else history.query.max_changes):
        choice = np.where(clashes, -np.inf, worth).argmax(axis=1)
        pays = (worth[every, choice] > 0) & ~clashes[every, choice]
        if not pays.any():
            break
        setting = differs[choice] & pays[:, None]
        plans, taken = np.where(setting, moves[choice], plans), setting.any(axis=0)
        gains, prices = gains + pays * gain[choice], prices + pays * price[choice]
        clashes |= setting[:, taken].astype(np.float32) @ overlap[taken] > 0

    # A multiplier takes a move whole or not at all, so each plan is finished by a share of one more.
    divisible = ~(differs & ~history.space.graded).any(axis=1)
    here = history.all.after[centre]
    ends = np.where(np.isnan(moves), history.all.settled[centre], moves)
    proposals = [plans]
    aims = SLACKS * abs(margin[0]) - margin[centre]
    for aim in aims if history.accepted[centre] else -margin[centre] * SHARES:
        with np.errstate(divide="ignore", invalid="ignore"):
            share = (aim - gains[:, None]) / gain
        share = np.where(divisible, share, np.where(gains[:, None] + gain >= aim, 1.0, np.nan))
        works = ~clashes & (share > 0) & (share <= 1)
        total = np.where(works, prices[:, None] + np.where(works, share, 0) * price, np.inf)
        totals, cells = np.unique(total, return_index=True)
        plan, move = np.unravel_index(cells[np.isfinite(totals)][:EACH_AIM], total.shape)
        part = np.where(
            divisible[move, None], here + share[plan, move, None] * (ends[move] - here), moves[move]
        )
        proposals.append(np.where(differs[move], part, plans[plan]))
    return np.concatenate(proposals)
