"""The ground rules in flat arrays, for the kernel."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np

from c3g.causal.effects import shares_gap
from c3g.causal.model import CausalModel, codes_passing
from c3g.language.evaluate import readings
from c3g.language.formulas import (
    AllOf,
    AtLeast,
    Changed,
    Compare,
    Formula,
    Missing,
    Not,
    Relation,
    Sum,
    parts_of,
    reads,
    walk,
)
from c3g.language.ground import Effect, Source
from c3g.language.order import inputs
from c3g.solve.trees.kernel import records
from c3g.solve.trees.kernel.records import NONE, RuleTables

READINGS = {"now": records.NOW, "was": records.WAS, "change": records.CHANGE}


class FlatRules:
    """No answer meets a formula of `forbidden`. The `subject` can be held within bounds."""

    def __init__(
        self, causal: CausalModel, forbidden: Sequence[Formula], subject: int | None, charge_sign: int
    ) -> None:
        self.causal = causal
        self.mechanism_of = {position: number for number, position in enumerate(causal.affected)}
        self.ruled = causal.ruled | {causal.index[name] for name, _ in reads(forbidden)}
        self._numbers: dict[Formula, int] = {}
        self._ancestors: dict[int, set[int]] = {}
        self._support: list[set[int]] = []
        self._formulas: list[tuple[Any, ...]] = []
        self._parts: list[tuple[int, int]] = []
        self._expressions: list[tuple[float, int, int, int]] = []
        self._addends: list[tuple[float, int, int]] = []
        self._shifts: list[tuple[int, int]] = []
        self._effects: list[tuple[Any, ...]] = []

        mechanisms = [self._mechanism(position) for position in causal.affected]
        self._sources = [constraint.source for constraint in causal.rules.constraints]
        checks = [self._check(constraint.body, True, 0.0) for constraint in causal.rules.constraints]
        checks += [
            self._check(charge.body, False, charge_sign * charge.amount) for charge in causal.rules.charges
        ]
        checks += [self._check(formula, True, 0.0) for formula in forbidden]
        if subject is not None:
            self.ruled |= {subject}
            self._subject_test = self._add(records.COMPARE, feature=subject)
            checks.append((self._connect(records.NOT, [(self._subject_test, 1)]), True, 0.0))
            self._support.append(self._with_ancestors([subject]))

        support = np.zeros((len(self._support), len(causal.features)), bool)
        for flags, positions in zip(support, self._support, strict=True):
            flags[list(positions)] = True
        self._arrays = RuleTables(
            np.array(self._formulas, records.FORMULA),
            np.array(self._parts, records.PART),
            np.array(self._expressions, records.EXPRESSION),
            np.array(self._addends, records.ADDEND),
            np.array(self._shifts, records.SHIFT),
            np.array(self._effects, records.EFFECT),
            np.array(mechanisms, records.MECHANISM),
            np.array(checks, records.CHECK),
            support,
        )

    def arrays(self, lifted: Collection[Source]) -> RuleTables:
        """Without the constraints in `lifted`."""
        checks = self._arrays.checks.copy()
        checks["is_constraint"][: len(self._sources)] = [source not in lifted for source in self._sources]
        return self._arrays._replace(checks=checks)

    def holding_subject(self, rules: RuleTables, low: float, high: float) -> RuleTables:
        formulas = rules.formulas.copy()
        formulas["low"][self._subject_test], formulas["high"][self._subject_test] = low, high
        return rules._replace(formulas=formulas)

    def _mechanism(self, position: int) -> tuple[int, ...]:
        first_shift, first_effect = len(self._shifts), len(self._effects)
        for shift in self.causal.shifts.get(position, ()):
            self._shifts.append((self._number(shift.body), self._expression(shift.amount)))
        for effect in self.causal.effects.get(position, ()):
            is_floor, is_ceiling, strict = "<" not in effect.op, ">" not in effect.op, "=" not in effect.op
            self._effects.append(
                (
                    self._number(effect.body),
                    self._bound(effect),
                    is_floor,
                    is_ceiling,
                    strict,
                    shares_gap(effect),
                )
            )
        read = [name for rule in self.causal.rules_on(position) for name, was in inputs(rule) if not was]
        self._ancestors[position] = self._with_ancestors(self.causal.index[name] for name in read)
        self._support.append(self._ancestors[position])
        return position, len(self._formulas), first_shift, len(self._shifts), first_effect, len(self._effects)

    def _check(self, body: Formula, is_constraint: bool, charge: float) -> tuple[int, bool, float]:
        read = (self.causal.index[name] for name, was in reads([body]) if not was)
        self._support.append(self._with_ancestors(read))
        return self._number(body), is_constraint, charge

    def _with_ancestors(self, positions: Iterable[int]) -> set[int]:
        own = set(positions)
        return own.union(*(self._ancestors.get(position, ()) for position in own))

    def _number(self, whole: Formula) -> int:
        for formula in () if whole in self._numbers else walk([whole]):
            if formula not in self._numbers:
                self._numbers[formula] = self._formula(formula)
        return self._numbers[whole]

    def _formula(self, formula: Formula) -> int:
        index = self.causal.index
        match formula:
            case Compare():
                return self._comparison(formula)
            case Missing():
                return self._add(records.MISSING, feature=index[formula.feature], was=formula.was)
            case Changed():
                return self._add(records.CHANGED, feature=index[formula.feature])
            case Relation():
                expression = self._expression(formula.sum)
                return self._add(records.RELATION, expression=expression, holds=_passing(formula.op, 0.0))
        parts = [self._numbers[part] for part in parts_of(formula)]
        if isinstance(formula, AtLeast):
            return self._connect(
                records.AT_LEAST, list(zip(parts, formula.weights, strict=True)), formula.bound
            )
        kind = records.NOT if isinstance(formula, Not) else records.AT_LEAST
        return self._connect(
            kind, [(part, 1) for part in parts], len(parts) if isinstance(formula, AllOf) else 1
        )

    def _comparison(self, test: Compare) -> int:
        position, feature = self.causal.index[test.feature], self.causal[test.feature]
        if feature.categories is not None:
            intervals = [(float(code), float(code)) for code in codes_passing(feature, test)]
        else:
            intervals = [] if isinstance(test.value, str) else [_passing(test.op, float(test.value))]
        tests = [self._add(records.COMPARE, feature=position, was=test.was, holds=each) for each in intervals]
        return (
            tests[0] if len(tests) == 1 else self._connect(records.AT_LEAST, [(each, 1) for each in tests], 1)
        )

    def _connect(self, kind: int, parts: list[tuple[int, int]], least: int = 0) -> int:
        self._parts += parts
        return self._add(kind, parts=(len(self._parts) - len(parts), len(self._parts)), holds=(least, np.inf))

    def _add(
        self,
        kind: int,
        feature: int = NONE,
        was: bool = False,
        expression: int = NONE,
        parts: tuple[int, int] = (0, 0),
        holds: tuple[float, float] = (-np.inf, np.inf),
    ) -> int:
        self._formulas.append((kind, feature, was, expression, *parts, *holds))
        return len(self._formulas) - 1

    def _bound(self, effect: Effect) -> int:
        if not isinstance(effect.bound, Sum):
            return self._expression(Sum((), self.causal[effect.feature].codes[effect.bound]))
        return self._expression(effect.bound, from_old_value=True)

    def _expression(self, expression: Sum, from_old_value: bool = False) -> int:
        """With `from_old_value`, one old value stands apart, since it brings no rounding noise."""
        first, offset_from = len(self._addends), NONE
        for coefficient, name, reading in readings(expression):
            if from_old_value and offset_from == NONE and coefficient == 1 and reading == "was":
                offset_from = self.causal.index[name]
            else:
                self._addends.append((coefficient, self.causal.index[name], READINGS[reading]))
        self._expressions.append((expression.constant, first, len(self._addends), offset_from))
        return len(self._expressions) - 1


def _passing(op: str, value: float) -> tuple[float, float]:
    """The least and the greatest float that passes the comparison."""
    low = -np.inf if "<" in op else value if "=" in op else np.nextafter(value, np.inf)
    high = np.inf if ">" in op else value if "=" in op else np.nextafter(value, -np.inf)
    return low, high
