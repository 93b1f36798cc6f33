"""The causal model as a transition relation: one formula over a state before and a state after.

It serves the questions that have no row. `was(f)` is the value before and `f` the value after. No value is
missing, and the state before breaks no effect, so there is no gap to keep (see `effects.baseline`).
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from c3g.causal import grid
from c3g.causal.feature import Feature
from c3g.causal.model import CausalModel
from c3g.causal.special import is_code
from c3g.errors import C3GError
from c3g.language.evaluate import OPERATORS
from c3g.language.formulas import (
    FALSE,
    TRUE,
    Changed,
    Compare,
    Formula,
    Not,
    Operator,
    Sum,
    Term,
)
from c3g.language.ground import Effect, Shift, combinations
from c3g.language.logic import all_of, any_of, negated
from c3g.language.substitution import beforehand, compared

MOST_CASES = 256  # combinations of the shifts on one feature


def value_of(name: str, was: bool = False) -> Sum:
    return Sum((Term(1.0, name, was),))


def plus(*sums: Sum | float) -> Sum:
    parts = [each if isinstance(each, Sum) else Sum((), each) for each in sums]
    return Sum(tuple(term for part in parts for term in part.terms), sum(part.constant for part in parts))


def implies(condition: Formula, consequence: Formula) -> Formula:
    return any_of([negated(condition), consequence])


def among(feature: Feature, codes: Iterable[int], was: bool = False) -> Formula:
    return any_of(Compare(feature.name, "=", feature.decode(code), was) for code in codes)


def meets(feature: Feature, op: Operator, bound: Sum, was: bool = False) -> Formula:
    """`feature op bound`. A category's bound is its code."""
    if feature.categories is None:
        return compared(value_of(feature.name, was), op, bound)
    codes = range(len(feature.categories))
    return among(feature, [code for code in codes if OPERATORS[op](code, bound.constant)], was)


def moves(feature: Feature, op: Operator) -> Formula:
    """That the new value stands in this relation to the old."""
    if feature.categories is None:
        return meets(feature, op, value_of(feature.name, was=True))
    codes = range(len(feature.categories))
    return any_of(all_of([among(feature, [c], was=True), meets(feature, op, Sum((), c))]) for c in codes)


def bound_of(effect: Effect, feature: Feature) -> Sum:
    return effect.bound if isinstance(effect.bound, Sum) else Sum((), feature.codes[effect.bound])


def starts_consistent(causal: CausalModel) -> Formula:
    """That the state before breaks no constraint or effect, holds no special code, and has used no lever."""
    parts = [negated(constraint.body) for constraint in causal.rules.constraints]
    for effect in causal.rules.effects:
        feature = causal[effect.feature]
        parts.append(implies(effect.body, meets(feature, effect.op, bound_of(effect, feature))))
    parts += [negated(is_code(feature.name, feature.special)) for feature in causal.features]
    parts += [meets(causal.features[position], "=", Sum()) for position in causal.levers]
    for group in causal.one_hot_groups:
        for member in map(str, group.arguments):
            chosen = Compare(group.feature, "=", member)
            parts.append(implies(chosen, Compare(member, "=", 1)))
            parts.append(implies(Not(chosen), Compare(member, "=", 0)))
    return beforehand(all_of(parts))


class Transition:
    """That the state after is what some admissible intervention makes of the state before."""

    def __init__(self, causal: CausalModel) -> None:
        self.causal = causal

    def rounded(self, feature: Feature, sums: list[Sum]) -> Sum:
        """A new unknown: a multiple of the feature's step, within a step of a total of some of the sums."""
        raise NotImplementedError

    def constraints(self) -> Formula:
        return all_of(negated(constraint.body) for constraint in self.causal.rules.constraints)

    def of_feature(self, position: int, on_step: Formula = TRUE) -> Formula:
        """The new value is where shifts and effects leave it, or one that an action may set.

        Only `on_step` holds an action to the feature's steps.
        """
        feature, required = self.causal.features[position], list[Formula]()
        unchanged = negated(Changed(feature.name))
        start, settled = value_of(feature.name, was=True), [unchanged]  # each way to end without an action
        if shifts := self.causal.shifts.get(position):
            shift = self.rounded(feature, [each.amount for each in shifts])
            required += self._shifted(feature, shifts, shift)
            start = plus(start, shift)
            settled = [meets(feature, "=", start)]
        for effect in self.causal.effects.get(position, ()):
            settled.append(self._pushed(feature, effect, start, required))

        acted = [on_step if feature.actionable else FALSE, _choosable(feature)]
        directions: tuple[tuple[bool, Operator], ...] = (feature.increasing, ">="), (feature.decreasing, "<=")
        for declared, op in directions:
            if declared:
                required.append(moves(feature, op))
                acted.append(meets(feature, op, start) if shifts else TRUE)
        if feature.immutable:
            required.append(unchanged)
        if feature.declared("range", "ordered"):
            required.append(any_of([unchanged, _within(feature, *feature.range)]))
        return all_of([*required, any_of([*settled, all_of(acted)])])

    def _pushed(self, feature: Feature, effect: Effect, start: Sum, required: list[Formula]) -> Formula:
        """That the effect moves the value from `start`, and has the last word. Adds what it requires."""
        op, bound = effect.op, bound_of(effect, feature)
        number = feature.categories is None
        met = compared(start, op, bound) if number else meets(feature, op, bound, was=True)
        pushes = all_of([effect.body, negated(met)])
        required.append(implies(effect.body, meets(feature, op, bound)))
        if op in ("<", ">"):
            bound = self.landing(feature, op, bound, required)
            required.append(implies(pushes, meets(feature, "<=" if op == "<" else ">=", bound)))
        return all_of([pushes, meets(feature, "=", bound)])

    def landing(self, feature: Feature, op: Operator, bound: Sum, parts: list[Formula]) -> Sum:
        """The first step beyond a strict bound. What defines it is added to `parts`."""
        if not bound.terms:
            beyond = grid.step_above if op == ">" else grid.step_below
            return Sum((), float(beyond(bound.constant, feature.step)))
        landing = self.rounded(feature, [bound])
        furthest = plus(bound, feature.step if op == ">" else -feature.step)
        parts += [compared(landing, op, bound), negated(compared(landing, op, furthest))]
        return landing

    def _shifted(self, feature: Feature, shifts: list[Shift], rounded: Sum) -> Iterator[Formula]:
        """`rounded` is the total of the shifts that apply, to the nearest step, halves away from zero."""
        cases = combinations(shifts, MOST_CASES)
        if cases is None:
            raise C3GError(
                f"The shifts and equations on {feature.name!r} combine in more than {MOST_CASES} ways, "
                "which is the limit without a row. Pass `frame` to audit rows."
            )
        unasked = [beforehand(all_of([s.body, negated(compared(s.amount, "=", Sum()))])) for s in shifts]
        applies = [all_of([s.body, negated(dropped)]) for s, dropped in zip(shifts, unasked, strict=True)]
        for case in cases:
            total = plus(*(shift.amount for shift in case))
            low, high = plus(total, -feature.step / 2), plus(total, feature.step / 2)
            rising = compared(total, ">=", Sum())
            upward = all_of([rising, compared(rounded, ">", low), compared(rounded, "<=", high)])
            downward = all_of([negated(rising), compared(rounded, ">=", low), compared(rounded, "<", high)])
            holds = all_of(on if s in case else negated(on) for s, on in zip(shifts, applies, strict=True))
            yield implies(holds, any_of([upward, downward]))


def _choosable(feature: Feature) -> Formula:
    if feature.categories is not None:
        return among(feature, feature.choices)
    return _within(feature, *(feature.range if feature.declared("range") else feature.span))


def _within(feature: Feature, low: float, high: float) -> Formula:
    return all_of([meets(feature, ">=", Sum((), low)), meets(feature, "<=", Sum((), high))])
