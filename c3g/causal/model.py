"""The features, and the ground rules that tie them together."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from c3g.causal import grid
from c3g.causal.feature import Cost, Feature
from c3g.causal.lookup import Lookup, is_long_disjunction, tabulate
from c3g.causal.words import Words
from c3g.language.evaluate import Truth, decimal_sum, passes, readings
from c3g.language.formulas import Compare, Formula, Relation, Sum, parts_of, reads, walk
from c3g.language.ground import ChargeRule, Effect, GroundRules, Shift, WeightRule
from c3g.language.order import causes_first, inputs, summed


class CausalModel:
    """A state is a row of floats, one for each feature; many states make a (rows, features) matrix."""

    def __init__(self, features: Sequence[Feature], rules: GroundRules, cost: Cost) -> None:
        self.features = tuple(features)
        self.rules = rules
        self.cost = cost
        self._lookups: dict[Formula, Lookup | None] = {}
        self.names = [feature.name for feature in features]
        self.index = {name: position for position, name in enumerate(self.names)}
        self.affected = [self.index[name] for name in causes_first(rules)]
        self.effects: dict[int, list[Effect]] = defaultdict(list)
        self.shifts: dict[int, list[Shift]] = defaultdict(list)
        for effect in rules.effects:
            self.effects[self.index[effect.feature]].append(effect)
        for shift in rules.shifts:
            self.shifts[self.index[shift.feature]].append(shift)
        self.weight_rules: dict[str, list[WeightRule]] = {}
        for rule in rules.weights:
            self.weight_rules.setdefault(rule.feature, []).append(rule)
        self.levers = [position for position, feature in enumerate(features) if feature.is_lever]
        self.one_hot_groups = [group for feature in features for group in feature.declared("one_hot")]
        # The features that no row has as a column.
        self.added = {self.names[p] for p in self.levers} | {group.feature for group in self.one_hot_groups}
        self.words = Words.of(features)
        self.labels = {feature.name: feature.label for feature in features if feature.label is not None}
        # For each affected feature, those whose old or new values its effects and shifts read.
        self.causes = {
            position: {self.index[name] for rule in self.rules_on(position) for name, _ in inputs(rule)}
            for position in self.affected
        }
        self.ruled = self.features_in_rules()

    def features_in_rules(self, ignored: Collection[Formula] = ()) -> set[int]:
        """Those that some rule reads or moves, not counting the `ignored` bodies."""
        bodies = [body for body in self.bodies if body not in ignored]
        read = {self.index[name] for name, _ in reads([*bodies, *(w.body for w in self.rules.weights)])}
        return read.union(self.affected, *self.causes.values())

    def __getitem__(self, name: str) -> Feature:
        return self.features[self.index[name]]

    @property
    def bodies(self) -> list[Formula]:
        kinds = self.rules.effects, self.rules.shifts, self.rules.constraints, self.rules.charges
        return [rule.body for rules in kinds for rule in rules]

    @cached_property
    def sums(self) -> list[Sum]:
        """All the arithmetic of the rules."""
        rules = self.rules
        found = [test.sum for test in walk(self.bodies) if isinstance(test, Relation)]
        found += [effect.bound for effect in rules.effects if isinstance(effect.bound, Sum)]
        found += [shift.amount for shift in rules.shifts]
        return found + [charge.proportional for charge in rules.charges if charge.proportional]

    @cached_property
    def is_nonlinear(self) -> bool:
        return any(total.nonlinear for total in self.sums)

    @cached_property
    def has_proportional_charges(self) -> bool:
        return any(charge.proportional for charge in self.rules.charges)

    @property
    def has_weight_rules(self) -> bool:
        return bool(self.weight_rules)

    def with_levers_at_start(self, rows: np.ndarray) -> np.ndarray:
        """Fills in, in place, what no row has. The code of false is 0 too."""
        if self.levers:
            rows[:, self.levers] = 0.0
        return rows

    def lookup(self, formula: Formula) -> Lookup | None:
        """The formula as a table, if it is a long list of categories or of combinations of them."""
        if not is_long_disjunction(formula):
            return None
        if formula not in self._lookups:
            self._lookups[formula] = tabulate(parts_of(formula), self.__getitem__)
        return self._lookups[formula]

    def truth(self, after: np.ndarray, before: np.ndarray | None = None) -> StateTruth:
        return StateTruth(self, after, before)

    def rules_on(self, position: int) -> list[Effect | Shift]:
        return [*self.effects.get(position, ()), *self.shifts.get(position, ())]

    def summed_into(self, position: int) -> set[int]:
        """The features in the amounts of this one's shifts, and in the bounds of its effects."""
        return {self.index[name] for rule in self.rules_on(position) for name, _ in summed(rule)}

    def downstream(self, positions: Iterable[int]) -> set[int]:
        """These features, and all that a change in them can move through effects and shifts."""
        reached = set(positions)
        for position in self.affected:
            if not reached.isdisjoint(self.causes[position]):
                reached.add(position)
        return reached


class StateTruth(Truth):
    """Formulas on matrices of states. It reads `after` in place, as each formula is first asked for."""

    def __init__(self, causal: CausalModel, after: np.ndarray, before: np.ndarray | None) -> None:
        columns = dict(zip(causal.names, after.T, strict=True))
        old = None if before is None else dict(zip(causal.names, before.T, strict=True))
        super().__init__(len(after), columns, old)
        self.causal = causal

    def value(self, expression: Sum, near: np.ndarray) -> np.ndarray:
        """The expression without its rounding noise; exactly `near`, where only noise parts the two."""
        if expression.is_constant:
            return np.full(self.size, float(expression.constant))
        # In "the old value plus a little", the old value is exact and brings no noise, however large.
        for coefficient, name, reading in readings(expression):
            if coefficient == 1 and reading == "was":
                rest = tuple(term for term in expression.terms if term != (1, name, True))
                old = self.column(name, was=True)
                distance = decimal_sum(near, -old)
                offset = self.value(replace(expression, terms=rest), distance)
                return np.where(offset == distance, near, np.where(offset, decimal_sum(old, offset), old))
        value, noise = self.total(expression)
        return np.where(np.abs(value - near) <= noise, near, grid.tidy(value, noise))

    def charged(self, charge: ChargeRule) -> np.ndarray:
        """What the charge adds to the cost of each state."""
        if charge.proportional is None:
            return charge.amount * self(charge.body)
        return np.where(self(charge.body), np.fmax(self.value(charge.proportional, np.zeros(1)), 0.0), 0.0)

    def _evaluate(self, formula: Formula) -> np.ndarray:
        if lookup := self.causal.lookup(formula):
            return lookup.holds([self.column(*each) for each in lookup.columns])
        return super()._evaluate(formula)

    def _compare(self, test: Compare) -> np.ndarray:
        feature = self.causal[test.feature]
        if feature.categories is None:
            return super()._compare(test)
        column = self.column(test.feature, test.was)
        if test.op == "=":
            return column == feature.codes.get(test.value, -1)
        return np.isin(column, codes_passing(feature, test))


def codes_passing(feature: Feature, test: Compare) -> list[int]:
    if test.op == "=":
        return [feature.codes[test.value]] if test.value in feature.codes else []
    return [code for value, code in feature.codes.items() if passes(value, test)]
