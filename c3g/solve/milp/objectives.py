"""The levels of a query's objective as expressions of a MILP."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from c3g.causal.feature import Feature
from c3g.solve.milp.approximations import BrokenLine
from c3g.solve.milp.comparisons import Milp
from c3g.solve.milp.expression import NO, Affine, fixed, total
from c3g.solve.milp.state import StateVariables
from c3g.solve.milp.variables import ActionVariables
from c3g.solve.objective import Level
from c3g.solve.row_prices import OwnPrices, own_prices, unit_charges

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
        self._prices = own_prices(query, state.row)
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
        self.horizon = np.inf
        for name, far in state.milp.truncated.items():
            position = query.causal.index[name]
            old = float(np.nan_to_num(state.row[position]))
            ends = np.array([old + far, old - far])
            prices = query.levels[0].price(query.causal[name], old, ends, weights=self._own(position).weights)
            self.horizon = min(self.horizon, float(prices.min()))

    def tighten(self, point: np.ndarray) -> bool:
        return any([square.tighten(point) for square in self.squares])  # noqa: C419  (all are tightened)

    def _level(self, level: Level) -> Affine:
        query = self.state.query
        parts = [self._price(level, position, action) for position, action in self.state.actions.items()]
        for number in range(len(query.causal.rules.charges) if level.charges else 0):
            if number not in unit_charges(query):
                parts.append(self.state.charge(number) * level.sign)
        return total(parts)

    def _own(self, position: int) -> OwnPrices:
        return self._prices.get(position) or OwnPrices.plain(self.state.query.features[position])

    def _price(self, level: Level, position: int, action: ActionVariables) -> Affine:
        feature, own = self.state.query.features[position], self._own(position)
        up, down = (level.rates(feature, weight) for weight in own.weights)
        if action.jumps:
            taken, starts, ends = zip(*action.jumps, strict=True)
            prices = level.price(feature, np.array(starts), np.array(ends), weights=own.weights).tolist()
            parts = [jump * price for jump, price in zip(taken, prices, strict=True)]
            if action.onward and level.measure == "preference":
                length = (action.onward.rise + action.onward.fall) * (1 / feature.width)
                parts += [length * up.linear, action.onward.down * up.downward]
            return total(parts)

        rise, fall = action.rise * (1 / feature.width), action.fall * (1 / feature.width)
        if level.measure == "percentile" and feature.knots is not None and action.taken.terms:
            rise, fall = self._percentiles(feature, action, level.sign)
        parts = [action.up * up.fixed, action.down * (down.fixed + down.downward)]
        parts += [rise * up.linear, fall * down.linear]
        if level.charges:
            parts += [action.rise * own.per_unit[0], action.fall * own.per_unit[1]]
        squared = [(rise + fall, up.square)] if up == down else [(rise, up.square), (fall, down.square)]
        for length, rate in squared:
            if rate and length.terms:
                self.squares.append(Square(self.state.milp, length, from_above=rate < 0))
                parts.append(self.squares[-1].value * rate)
        return total(parts)

    def _percentiles(self, feature: Feature, action: ActionVariables, sign: int) -> tuple[Affine, Affine]:
        """The shares of the data that the action passes, going up and going down."""
        milp, start = self.state.milp, action.start
        if not start.terms:
            at = float(feature.percentile(start.constant))
            rise = self._percentile(feature, start + action.rise, (sign,)) - at
            return rise, self._percentile(feature, start - action.fall, (-sign,)) * -1.0 + at
        passed = self._percentile(feature, action.final.amount) - self._percentile(feature, start)
        low, high = milp.bounds(passed)
        rise, fall = milp.variable(0.0, max(high, 0.0)), milp.variable(0.0, max(-low, 0.0))
        milp.constrain(rise - fall - passed, 0.0, 0.0)
        milp.at_least_zero(rise * -1.0, unless=action.up)
        milp.at_least_zero(fall * -1.0, unless=action.down)
        return rise, fall

    def _percentile(self, feature: Feature, amount: Affine, sides: tuple[int, ...] = (1, -1)) -> Affine:
        assert feature.knots is not None
        (low, high), values = self.state.milp.bounds(amount), feature.knots.values
        if low == high:
            return fixed(feature.percentile(low))
        margin = (high - low) * 1e-9  # an end that is a knot but for rounding
        xs = np.array([low, *values[(low + margin < values) & (values < high - margin)], high])
        line = BrokenLine(self.state.milp, amount, xs, feature.percentile(xs), sides)
        self.state.milp.approximations.append(line)
        return line.value
