"""Wachter et al.'s search: minimise cost less a multiple of the score, for a rising multiple.

There is no gradient, so the score is probed one move at a time around a centre, and taken to add up.
"""

from __future__ import annotations

import numpy as np

from c3g.solve.heuristic.trials import Trials

MULTIPLES = 24
# Scores do not quite add up, so the aim varies: in shares of what a refused centre lacks,
SHARES = np.array([0.5, 0.7, 0.85, 1.0, 1.15, 1.4, 2.0, 3.0])
# and around the target, in shares of what the row lacks, for an accepted one.
SLACKS = np.array([-0.1, -0.03, 0.0, 0.01, 0.03, 0.1])
EACH_AIM = 3  # proposals


def probes(trials: Trials, centre: int) -> np.ndarray:
    """The centre with one feature moved, by amounts on the scale of the best answer."""
    levers, found = trials.levers, trials.all.take(np.array(centre))
    if trials.best is None or trials.question.aim != "cheapest" or levers.causal.cost == "l0":
        return levers.varied(found.actions, {p: np.append(v, np.nan) for p, v in levers.options.items()})
    budget = trials.all.cost[trials.best]
    reach = budget / np.maximum(levers.weight, 1e-9)
    reach = np.minimum(np.sqrt(reach) if levers.causal.cost == "l2" else reach, 1) * levers.width
    values = {}
    for position, options in levers.options.items():
        start, now = found.settled[position], found.after[position]
        if levers.graded[position]:
            moves = np.maximum(reach[position] * np.array([0.15, 0.5]), levers.step[position])
            back = start + (now - start) * np.array([0.4, 0.8] if now != start else [])
            values[position] = np.concatenate([now + moves, now - moves, back, [np.nan]])
        else:
            values[position] = np.append(options if levers.weight[position] < budget else [], np.nan)
    return levers.varied(found.actions, values)


def combined(trials: Trials, centre: int, probed: np.ndarray) -> np.ndarray:
    """The cheapest sums of the probed moves that should reach the target."""
    base, margin = trials.all.actions[centre], trials.margin
    moves = trials.all.actions[probed]
    differs = (moves != base) & ~(np.isnan(moves) & np.isnan(base))
    real = differs.any(axis=1)
    moves, differs, probed = moves[real], differs[real], probed[real]
    gain, price = margin[probed] - margin[centre], trials.all.cost[probed] - trials.all.cost[centre]
    rates = price[gain * price > 0] / gain[gain * price > 0]
    if not len(rates):
        return trials.levers.nothing(0)

    # For each multiple, the moves that pay for themselves, best first, each feature once.
    multiples = np.quantile(rates, np.linspace(0, 1, MULTIPLES) ** 2) * (1 + 1e-6)
    worth = np.outer([0, *multiples], gain) - price
    lanes = np.arange(len(worth))
    plans = np.tile(base, (len(worth), 1))
    gains, prices = np.zeros((2, len(worth)))
    clashes, overlap = np.zeros(worth.shape, bool), differs.T.astype(np.float32, order="C")
    for _ in range(len(base) if trials.question.max_changes is None else trials.question.max_changes):
        choice = np.where(clashes, -np.inf, worth).argmax(axis=1)
        pays = (worth[lanes, choice] > 0) & ~clashes[lanes, choice]
        if not pays.any():
            break
        setting = differs[choice] & pays[:, None]
        plans, taken = np.where(setting, moves[choice], plans), setting.any(axis=0)
        gains, prices = gains + pays * gain[choice], prices + pays * price[choice]
        clashes |= setting[:, taken].astype(np.float32) @ overlap[taken] > 0

    # A multiple takes a move whole or not at all, so each plan is finished by a share of one more.
    divisible = ~(differs & ~trials.levers.graded).any(axis=1)
    here = trials.all.after[centre]
    ends = np.where(np.isnan(moves), trials.all.settled[centre], moves)
    proposals = [plans]
    aims = SLACKS * abs(margin[0]) - margin[centre]
    for aim in aims if trials.accepted[centre] else -margin[centre] * SHARES:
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
