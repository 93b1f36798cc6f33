"""The levels of a query's objective as expressions of a MILP."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from c3g.causal.feature import Feature
from c3g.solve.milp.comparisons import Milp
from c3g.solve.milp.expression import NO, Affine, total
from c3g.solve.milp.state import StateVariables
from c3g.solve.milp.variables import ActionVariables
from c3g.solve.objective import Level

FIRST_TANGENTS = 0.7 ** np.arange(16)  # as shares of the longest move
SQUARE_UNIT = 1e-3  # small squares must stand out from the solver's tolerance
SUBJECT_SCALE = 1e-2  # for a step, which stands well out of the tolerance on a cost


class Square:
    """A move's length squared, by tangents or chords that are added as the solver's points need them."""

    def __init__(self, milp: Milp, length: Affine, from_above: bool) -> None:
        self.milp, self.length, self.from_above = milp, length, from_above
        self.longest = self.milp.bounds(length)[1]
        self.value = self.milp.variable(0.0, self.longest**2 / SQUARE_UNIT) * SQUARE_UNIT
        self._knots = [0.0, self.longest]
        if self.from_above:
            self._under(length * self.longest, NO)
        else:
            for share in FIRST_TANGENTS:
                self._touch(float(share) * self.longest)

    def tighten(self, point: np.ndarray) -> bool:
        at = self.length.at(point)
        if (self.value.at(point) - at * at) * (1 if self.from_above else -1) <= 1e-9:
            return False
        if any(abs(at - knot) <= 1e-12 for knot in self._knots[0 if self.from_above else 2 :]):
            return False
        self._knots.append(at)
        if not self.from_above:
            for share in (1.0, 0.9, 1.1, 0.97, 1.03):
                self._touch(at * share)
            return True
        for low, high in pairwise(sorted(self._knots)):
            if at in (low, high):
                beyond = (
                    self.milp.compare(self.length, "<", low),
                    self.milp.compare(self.length, ">", high),
                )
                self._under(self.length * (low + high) - low * high, total(beyond))
        return True

    def _touch(self, at: float) -> None:
        self.milp.constrain((self.value - self.length * (2 * at) + at * at) * (1 / SQUARE_UNIT), low=0.0)

    def _under(self, chord: Affine, unless: Affine) -> None:
        self.milp.constrain((self.value - chord - unless * self.longest**2) * (1 / SQUARE_UNIT), high=0.0)


class Objectives:
    """`levels` follow `Query.key`, times `scales`. The first `proved` decide the status, not the ties."""

    def __init__(self, state: StateVariables) -> None:
        self.state, self.squares = state, list[Square]()
        query = state.query
        self.levels = [self._level(level) for level in query.levels]
        self.measures: list[str] = [level.measure for level in query.levels]
        self.scales, self.proved = [1.0] * len(self.levels), 1
        if query.subject is not None:
            steps = state.actions[query.subject].final.amount * (1 / query.features[query.subject].step)
            self.levels.insert(0, steps * (-SUBJECT_SCALE if query.aim == "highest" else SUBJECT_SCALE))
            self.scales.insert(0, SUBJECT_SCALE)
            self.measures.insert(0, "subject")
            self.proved = 2

        # Answers that cost more than this may have been left out.
        longest = state.milp.truncated.items()
        prices = [float(query.levels[0].price(query.causal[name], 0.0, far)) for name, far in longest]
        self.horizon = min(prices, default=np.inf)

    def tighten(self, point: np.ndarray) -> bool:
        return any([square.tighten(point) for square in self.squares])  # noqa: C419  (all are tightened)

    def _level(self, level: Level) -> Affine:
        query = self.state.query
        parts = [self._price(level, query.features[p], action) for p, action in self.state.actions.items()]
        for number, charge in enumerate(query.causal.rules.charges if level.charges else ()):
            parts.append(self.state.atom("charged", number) * (level.sign * charge.amount))
        return total(parts)

    def _price(self, level: Level, feature: Feature, action: ActionVariables) -> Affine:
        rates = level.rates(feature)
        if action.jumps:
            taken, starts, ends = zip(*action.jumps, strict=True)
            prices = level.price(feature, np.array(starts), np.array(ends)).tolist()
            parts = [jump * price for jump, price in zip(taken, prices, strict=True)]
            if action.onward and level.measure == "preference":
                parts += [action.onward.length * rates.linear, action.onward.down * rates.downward]
            return total(parts)
        parts = [action.taken * rates.fixed, action.length * rates.linear, action.down * rates.downward]
        if rates.square and action.length.terms:
            self.squares.append(Square(self.state.milp, action.length, from_above=rates.square < 0))
            parts.append(self.squares[-1].value * rates.square)
        return total(parts)
