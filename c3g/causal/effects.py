"""Where effects and shifts carry a feature, for many rows at once. `asp/effects.lp` says the same in ASP."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from c3g.causal import grid
from c3g.causal.feature import Feature
from c3g.causal.model import CausalModel, StateTruth
from c3g.language.evaluate import NOISE, OPERATORS, decimal_sum
from c3g.language.formulas import Operator, Sum
from c3g.language.ground import Effect, Shift, Source
from c3g.language.order import summed

WITH_EQUALITY: dict[Operator, Operator] = {"=": "=", "<": "<=", "<=": "<=", ">": ">=", ">=": ">="}


class Demand(NamedTuple):
    """What one effect asks of the rows where it is `active`: a value in [low, high]."""

    active: np.ndarray
    low: np.ndarray
    high: np.ndarray
    landing: np.ndarray  # where it takes a value that fails it
    source: Source

    def failed_by(self, value: np.ndarray) -> np.ndarray:
        return self.active & ((value < self.low) | (value > self.high))


def is_exception(rule: Effect | Shift, untouched: StateTruth) -> np.ndarray:
    """The rows that break the effect as they stand, or that the shift would move with no action."""
    applies = untouched(rule.body)
    if not np.count_nonzero(applies):
        return applies
    old = untouched.column(rule.feature)
    applies = applies & ~untouched.causal[rule.feature].blank(old)
    if isinstance(rule, Shift):
        return applies & (np.abs(untouched.value(rule.amount, np.zeros(1))) > 0)
    bound = bound_of(rule, untouched, old)
    return applies & ~np.isnan(bound) & ~OPERATORS[rule.op](old, bound)


def exceptions(causal: CausalModel, rows: np.ndarray) -> list[list[Source]]:
    """For each row, the effects and shifts to which it is an exception."""
    untouched = causal.truth(rows)
    rules: list[Effect | Shift] = [*causal.rules.effects, *causal.rules.shifts]
    found: list[dict[Source, None]] = [{} for _ in rows]
    for rule in rules:
        for row in np.flatnonzero(is_exception(rule, untouched)):
            found[row][rule.source] = None
    return [list(sources) for sources in found]


def bound_of(effect: Effect, truth: StateTruth, near: np.ndarray) -> np.ndarray:
    if isinstance(effect.bound, Sum):
        return truth.value(effect.bound, near)
    return np.full(truth.size, float(truth.causal[effect.feature].codes[effect.bound]))


def shares_gap(effect: Effect) -> bool:
    """Whether the effect is a piece of an equation: `=`, with a right side that reads other features only."""
    read = summed(effect)
    return effect.op == "=" and bool(read) and all(name != effect.feature for name, _ in read)


def baseline(effect: Effect, untouched: StateTruth) -> np.ndarray:
    """For an effect on a number: the value from which each row's gap is measured; NaN where it has no gap.

    With a gap, the effect's bound is `old value + (right side - baseline)`, and `<` and `>` allow equality.
    A row that breaks the effect has its gap from that. A piece of an equation that does not hold on the
    untouched row takes the gap of the first piece that does.
    """
    old = untouched.column(effect.feature)
    pieces = [effect]
    if shares_gap(effect):
        pieces += filter(shares_gap, untouched.causal.effects[untouched.causal.index[effect.feature]])
    found, undecided = np.full(untouched.size, np.nan), ~untouched.causal[effect.feature].blank(old)
    for piece in dict.fromkeys(pieces):
        held = undecided & untouched(piece.body)
        if np.count_nonzero(held):
            bound = bound_of(piece, untouched, old)
            held &= ~np.isnan(bound)
            found = np.where(held & ~OPERATORS[piece.op](old, bound), bound, found)
            undecided &= ~held
    return found


def keeping_gap(bound: np.ndarray, base: np.ndarray, old: np.ndarray) -> np.ndarray:
    """The bound for rows with the baseline `base`: it starts at their own value, and moves with `bound`."""
    drift = grid.tidy(bound - base, (np.abs(bound) + np.abs(base)) * NOISE)
    return np.where(np.isnan(base), bound, np.where(drift == 0, old, decimal_sum(old, drift)))


def shifted(
    feature: Feature, shifts: list[Shift], now: StateTruth, untouched: StateTruth
) -> tuple[np.ndarray, list[tuple[np.ndarray, Source]]]:
    """The old value plus the shifts that apply, and the rows that each of them moved."""
    old = untouched.column(feature.name)
    total, noise, moved = np.zeros(now.size), np.zeros(now.size), []
    for shift in shifts:
        if now.somewhere(shift.body):
            amount, error = now.total(shift.amount)
            applies = now(shift.body) & ~is_exception(shift, untouched) & (np.abs(amount) > 0)
            total += np.where(applies, amount, 0.0)
            noise += np.where(applies, error, 0.0)
            moved.append((applies, shift.source))
    return shifted_by(feature, old, total, noise) if np.count_nonzero(total) else old, moved


def shifted_by(feature: Feature, old: Any, total: Any, noise: Any) -> Any:
    """The old value plus the total of its shifts, which is rounded to the step."""
    move = grid.round_half_away(total, feature.step, magnitude=noise / NOISE)
    return np.where(move == 0, old, decimal_sum(old, move))


def demand(
    feature: Feature, effect: Effect, start: np.ndarray, now: StateTruth, untouched: StateTruth
) -> Demand:
    bound = bound_of(effect, now, start)
    active = now(effect.body) & ~np.isnan(bound)
    if feature.categories is not None:
        excepted = is_exception(effect, untouched)
        active &= ~excepted
    else:
        base = baseline(effect, untouched)
        excepted = ~np.isnan(base)
        if np.count_nonzero(excepted):
            bound = keeping_gap(bound, base, untouched.column(feature.name))
    low, high, landing = bound, bound, bound
    if effect.op == ">":
        low = np.where(excepted, bound, np.nextafter(bound, np.inf))
        landing = np.where(excepted, bound, grid.step_above(bound, feature.step))
    elif effect.op == "<":
        high = np.where(excepted, bound, grid.just_below(bound))
        landing = np.where(excepted, bound, grid.step_below(bound, feature.step))
    endless = np.full(now.size, np.inf)
    return Demand(
        active,
        -endless if "<" in effect.op else low,
        endless if ">" in effect.op else high,
        landing,
        effect.source,
    )
