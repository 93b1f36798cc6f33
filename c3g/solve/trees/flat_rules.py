"""The ground rules in flat arrays, for the kernel."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np

from c3g.causal.effects import shares_gap
from c3g.causal.model import CausalModel, codes_passing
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
from c3g.language.ground import ChargeRule, Effect, Source
from c3g.language.order import inputs
from c3g.solve.trees.flat_sums import FlatSums, passing
from c3g.solve.trees.kernel import records
from c3g.solve.trees.kernel.records import NONE, RuleTables


class FlatRules:
    """No answer meets a formula of `forbidden`. The `subject` can be held within bounds."""

    def __init__(
        self, causal: CausalModel, forbidden: Sequence[Formula], subject: int | None, charge_sign: int
    ) -> None:
        self.causal = causal
        self.mechanism_of = {position: number for number, position in enumerate(causal.affected)}
        read = [*reads(forbidden), *(each for total in causal.sums for each in total.reads())]
        self.ruled = causal.ruled | {causal.index[name] for name, _ in read}
        self._numbers: dict[Formula, int] = {}
        self._ancestors: dict[int, set[int]] = {}
        self._support: list[set[int]] = []
        self._formulas: list[tuple[Any, ...]] = []
        self._parts: list[tuple[int, int]] = []
        self._sums = FlatSums(causal.index, lambda number: self._add(records.OPERATION, expression=number))
        self._shifts: list[tuple[int, int]] = []
        self._effects: list[tuple[Any, ...]] = []

        mechanisms = [self._mechanism(position) for position in causal.affected]
        self._sources = [constraint.source for constraint in causal.rules.constraints]
        checks = [self._constraint(constraint.body) for constraint in causal.rules.constraints]
        checks += [self._charge(charge, charge_sign) for charge in causal.rules.charges]
        checks += [self._constraint(formula) for formula in forbidden]
        if subject is not None:
            self.ruled |= {subject}
            self._subject_test = self._add(records.COMPARE, feature=subject)
            checks.append((self._connect(records.NOT, [(self._subject_test, 1)]), True, 0.0, NONE))
            self._support.append(self._with_ancestors([subject]))

        support = np.zeros((len(self._support), len(causal.features)), bool)
        for flags, positions in zip(support, self._support, strict=True):
            flags[list(positions)] = True
        self._arrays = RuleTables(
            np.array(self._formulas, records.FORMULA),
            np.array(self._parts, records.PART),
            np.array(self._sums.expressions, records.EXPRESSION),
            np.array(self._sums.addends, records.ADDEND),
            np.array(self._sums.operations, records.FUNCTION),
            np.array(self._sums.factors, records.FACTOR),
            np.array(self._shifts, records.SHIFT),
            np.array(self._effects, records.EFFECT),
            np.array(mechanisms, records.MECHANISM),
            np.array(checks, records.CHECK),
            np.array([cause for _, cause in self._sums.links], int),
            np.array([2 * position + down for position in self._linked() for down in (0, 1)], int),
            support,
        )

    def arrays(self, lifted: Collection[Source] = (), left_out: Iterable[int] = ()) -> RuleTables:
        """Without the constraints in `lifted`, and the charges whose numbers are `left_out`."""
        checks = self._arrays.checks.copy()
        checks["is_constraint"][: len(self._sources)] = [source not in lifted for source in self._sources]
        places = [len(self._sources) + number for number in left_out]
        checks["charge"][places], checks["amount"][places] = 0.0, NONE
        return self._arrays._replace(checks=checks)

    def holding_subject(self, rules: RuleTables, low: float, high: float) -> RuleTables:
        formulas = rules.formulas.copy()
        formulas["low"][self._subject_test], formulas["high"][self._subject_test] = low, high
        return rules._replace(formulas=formulas)

    def _mechanism(self, position: int) -> tuple[int, ...]:
        first_shift, first_effect, first_link = len(self._shifts), len(self._effects), len(self._sums.links)
        for shift in self.causal.shifts.get(position, ()):
            self._shifts.append((self._number(shift.body), self._sums.add(shift.amount, position)))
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
        return (
            position,
            len(self._formulas),
            first_shift,
            len(self._shifts),
            first_effect,
            len(self._effects),
            first_link,
            len(self._sums.links),
        )

    def _linked(self) -> list[int]:
        """The features at either end of a link, causes first."""
        linked = {position for link in self._sums.links for position in link}
        return sorted(linked, key=lambda position: (self.mechanism_of.get(position, NONE), position))

    def _constraint(self, body: Formula) -> tuple[int, bool, float, int]:
        self._add_support(reads([body]))
        return self._number(body), True, 0.0, NONE

    def _charge(self, charge: ChargeRule, sign: int) -> tuple[int, bool, float, int]:
        total = charge.proportional
        if total is None:
            self._add_support(reads([charge.body]))
            return self._number(charge.body), False, sign * charge.amount, NONE
        self._add_support([*reads([charge.body]), *total.reads()])
        most = 1 + sum(abs(term.coefficient) * self.causal[term.feature].width for term in total.terms)
        return self._number(charge.body), False, sign * most, self._sums.add(total)

    def _add_support(self, read: Iterable[tuple[str, bool]]) -> None:
        self._support.append(self._with_ancestors(self.causal.index[name] for name, was in read if not was))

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
                expression = self._sums.add(formula.sum)
                return self._add(records.RELATION, expression=expression, holds=passing(formula.op, 0.0))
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
            intervals = [] if isinstance(test.value, str) else [passing(test.op, float(test.value))]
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
            return self._sums.add(Sum((), self.causal[effect.feature].codes[effect.bound]))
        return self._sums.add(effect.bound, self.causal.index[effect.feature], from_old_value=True)
