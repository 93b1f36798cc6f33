"""Where effects and shifts carry a feature, for many rows at once. `asp/effects.lp` says the same in ASP."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from c3g.causal import grid
from c3g.causal.feature import Feature
from c3g.causal.model import CausalModel, StateTruth
from c3g.language.evaluate import NOISE, OPERATORS
from c3g.language.formulas import Sum
from c3g.language.ground import Effect, Shift, Source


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


def exceptions(causal: CausalModel, row: np.ndarray) -> list[Source]:
    untouched = causal.truth(row[None])
    rules: list[Effect | Shift] = [*causal.rules.effects, *causal.rules.shifts]
    return list(dict.fromkeys(rule.source for rule in rules if is_exception(rule, untouched)[0]))


def bound_of(effect: Effect, truth: StateTruth, near: np.ndarray) -> np.ndarray:
    if isinstance(effect.bound, Sum):
        return truth.value(effect.bound, near)
    return np.full(truth.size, float(truth.causal[effect.feature].codes[effect.bound]))


def shifted(
    feature: Feature, shifts: list[Shift], now: StateTruth, untouched: StateTruth
) -> tuple[np.ndarray, list[tuple[np.ndarray, Source]]]:
    """The old value plus the shifts that apply, and the rows that each of them moved."""
    old = untouched.column(feature.name)
    total, moved = np.zeros(now.size), []
    for shift in shifts:
        if now(shift.body).any():
            applies = now(shift.body) & ~is_exception(shift, untouched)
            amount = np.where(applies, np.nan_to_num(now.total(shift.amount)[0]), 0.0)
            total += amount
            moved.append((amount != 0, shift.source))
    if not moved:
        return old, moved
    total = grid.round_half_away(total, feature.step)
    return np.where(total == 0, old, _plus(old, total)), moved


def demand(
    feature: Feature, effect: Effect, start: np.ndarray, now: StateTruth, untouched: StateTruth
) -> Demand:
    old = untouched.column(feature.name)
    bound = bound_of(effect, now, start)
    active = now(effect.body) & ~np.isnan(bound)
    excepted = is_exception(effect, untouched)
    if feature.categories is not None:
        active &= ~excepted
    elif np.count_nonzero(excepted):
        # The row keeps its gap: the bound starts at the row's own value, and moves as the expression does.
        drift = _plus(bound, -bound_of(effect, untouched, old))
        bound = np.where(excepted, np.where(drift == 0, old, _plus(old, drift)), bound)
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


def _plus(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return grid.tidy(first + second, (np.abs(first) + np.abs(second)) * NOISE)
