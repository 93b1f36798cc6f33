"""One row's new state in a MILP: what each input of the encodings means there."""

from __future__ import annotations

from collections.abc import Iterator
from math import isnan
from typing import NamedTuple

import numpy as np

from c3g.causal import grid
from c3g.causal.effects import WITH_EQUALITY, baseline, shifted_by
from c3g.causal.model import codes_passing
from c3g.language.evaluate import NOISE, decimal_sum, denoised, readings
from c3g.language.formulas import Compare, Missing, Operation, Operator, Relation, Sum
from c3g.language.ground import Effect
from c3g.solve.asp.facts import declared_inputs
from c3g.solve.asp.grounding import GroundAtom
from c3g.solve.milp.comparisons import Milp
from c3g.solve.milp.completion import ClarkCompletion, GroundProgram
from c3g.solve.milp.expression import NO, YES, Affine, fixed, known, total
from c3g.solve.milp.formulation import LinearConstraint
from c3g.solve.milp.operations import Operand, result_of
from c3g.solve.milp.variables import (
    ActionVariables,
    CategoryValue,
    NumberValue,
    ReplacedCode,
    on_category,
    on_number,
)
from c3g.solve.query import Actions, Query


class EffectBound(NamedTuple):
    """What an effect asks of its feature, where its bound is `present`."""

    position: int
    op: Operator
    bound: Affine
    landing: Affine
    present: Affine


class StateVariables:
    """Values are made causes first, as the encodings ask about them."""

    def __init__(self, query: Query, row: np.ndarray, ground: GroundProgram, milp: Milp) -> None:
        self.query, self.row, self.causal, self.facts, self.milp = (
            query,
            row,
            query.causal,
            ground.facts,
            milp,
        )
        self.untouched = self.causal.truth(row[None])
        self._true_inputs = {atom for atom, truth in self.facts.row_inputs(row[None]).items() if truth[0]}
        self._true_inputs.update(self.facts.query_inputs(query))
        for position in query.relevant:
            self._true_inputs.update(declared_inputs(position, query.features[position], row[position]))

        self.atom = ClarkCompletion(ground, milp, self._meaning)
        self.actions: dict[int, ActionVariables] = {}
        self._stages: dict[tuple[int, str], NumberValue | CategoryValue] = {}
        self._effect_bounds: dict[int, EffectBound] = {}
        self._results: dict[Operation, tuple[Affine, Affine]] = {}
        unaffected = [position for position in query.relevant if position not in self.causal.affected]
        for position in [*unaffected, *self.causal.affected]:
            self._settle_and_act(position)
        self.atom.add_constraints()

    def value(self, name: str) -> NumberValue | CategoryValue:
        return self.actions[self.causal.index[name]].final

    def charge(self, number: int) -> Affine:
        """What the charge adds to the cost."""
        charge, holds = self.causal.rules.charges[number], self.atom("charged", number)
        if charge.proportional is None or holds.never:
            return holds * charge.amount
        amount, present = self._sum(charge.proportional)
        adds = self.milp.all_of((holds, present, self.milp.side_of(amount, 0.0)))
        return self.milp.when(adds, amount, least=0.0)

    def actions_at(self, point: np.ndarray) -> dict[int, float]:
        found = {}
        for position, action in sorted(self.actions.items()):
            if round(action.taken.at(point)):
                feature = self.causal.features[position]
                step = feature.step if feature.categories is None else 1.0
                found[position] = float(grid.multiple(np.rint(action.final.amount.at(point) / step), step))
        return found

    def fixing(self, actions: Actions) -> list[LinearConstraint]:
        """Constraints that leave only these actions."""
        rows = []
        for position, action in self.actions.items():
            zero = action.final.amount - actions[position] if position in actions else action.taken
            rows.append(LinearConstraint(zero.terms, -zero.constant, -zero.constant))
        return rows

    def _settle_and_act(self, position: int) -> None:
        feature, old = self.query.features[position], float(self.row[position])
        if feature.categories is not None:
            self._stages[position, "start"] = CategoryValue([(old, YES)])
            pushes = [(landing.constant, rests) for rests, landing in self._landings(position)]
            codes = CategoryValue([(old, ~total(rests for _, rests in pushes)), *pushes])
            self._stages[position, "settled"] = codes
            self.actions[position] = on_category(self.milp, feature, old, codes)
        else:
            start, present = NO if isnan(old) else self._shifted(position), known(not isnan(old))
            self._stages[position, "start"] = NumberValue(self.milp, start, present)
            moves = [self.milp.when(rests, landing - start) for rests, landing in self._landings(position)]
            number = NumberValue(self.milp, _exact(total([start, *moves]), old) if moves else start, present)
            self._stages[position, "settled"] = number
            is_pinned = not feature.blank(old) and any(map(self._pins, self.causal.effects.get(position, ())))
            self.actions[position] = (
                ActionVariables(number) if is_pinned else on_number(self.milp, feature, old, number)
            )
        self._stages[position, "final"] = self.actions[position].final

    def _pins(self, effect: Effect) -> bool:
        """Whether it always sets its feature, so that no action on that is admissible."""
        number = self.facts.rules[effect]
        return (
            effect.op == "="
            and self.atom("active", number).always
            and self._effect_bound(number).present.always
        )

    def _landings(self, position: int) -> Iterator[tuple[Affine, Affine]]:
        """For each effect that can push the feature: whether it comes to rest there, and where that is."""
        for effect in self.causal.effects.get(position, ()):
            number = self.facts.rules[effect]
            if not (rests := self.atom("rests_on", position, number)).never:
                yield rests, self._effect_bound(number).landing

    def _shifted(self, position: int) -> Affine:
        milp, old, moves = self.milp, float(self.row[position]), []
        for shift in self.causal.shifts.get(position, ()):
            amount, present = self._sum(shift.amount)
            moves.append(
                milp.when(milp.all_of((self.atom("applies", self.facts.rules[shift]), present)), amount)
            )
        exact, feature = _exact(total(moves), 0.0), self.causal.features[position]
        if not exact.terms:
            return fixed(
                shifted_by(feature, old, exact.constant, exact.size * NOISE) if exact.constant else old
            )
        step = feature.step
        if milp.is_multiple(exact, step):
            return exact + old
        rounded, upward = milp.near(exact, step), milp.compare(exact, ">=")
        for error, away in ((rounded - exact, upward), (exact - rounded, ~upward)):
            milp.require(milp.compare(error, "<=", step / 2))
            milp.require(milp.compare(error - step / 2, "<"), when=~away)
        return rounded + old

    def _effect_bound(self, number: int) -> EffectBound:
        if number not in self._effect_bounds:
            effect = self.causal.rules.effects[number]
            position, op = self.causal.index[effect.feature], effect.op
            feature, old = self.causal.features[position], float(self.row[position])
            if isinstance(effect.bound, Sum):
                bound, present = self._sum(effect.bound)
                base = float(baseline(effect, self.untouched)[0])
                if not isnan(base):  # the row keeps its gap
                    bound = bound - base + old
                    op = WITH_EQUALITY[op]
                if not effect.bound.is_constant or op != effect.op or bound.size != abs(bound.constant):
                    bound = _exact(bound, old)
            else:
                bound, present = fixed(feature.codes[effect.bound]), YES
            landing = bound if "=" in op else self._next_step(bound, feature.step, 1 if op == ">" else -1)
            self._effect_bounds[number] = EffectBound(position, op, bound, landing, present)
        return self._effect_bounds[number]

    def _next_step(self, bound: Affine, step: float, sign: int) -> Affine:
        if not bound.terms:
            return fixed(sign * grid.step_above(sign * bound.constant, step))
        if self.milp.is_multiple(bound, step):
            return bound + sign * step
        landing = self.milp.near(bound, step)
        self.milp.require(self.milp.compare((landing - bound) * sign, ">"))
        self.milp.require(self.milp.compare((landing - bound) * sign - step, "<="))
        return landing

    def _sum(self, expression: Sum) -> tuple[Affine, Affine]:
        """Its value, and whether none of its terms is missing or undefined."""
        parts, present = [fixed(expression.constant)], []
        for coefficient, name, reading in readings(expression):
            old = self.row[self.causal.index[name]]
            if reading != "now":
                present.append(known(not isnan(old)))
                old = np.nan_to_num(old)
            if reading == "was":
                parts.append(fixed(coefficient * old))
                continue
            amount = self.value(name).amount
            if reading == "change":
                amount = Affine(amount.terms, float(decimal_sum(amount.constant, -old)))
            parts.append(amount * coefficient)
            present.append(self.value(name).present)
        for coefficient, operation in expression.nonlinear:
            result, is_defined = self._result(operation)
            parts.append(result * coefficient)
            present.append(is_defined)
        return total(parts), self.milp.all_of(present)

    def _result(self, operation: Operation) -> tuple[Affine, Affine]:
        if operation not in self._results:
            amounts, present = zip(*map(self._sum, operation.arguments), strict=True)
            olds = [float(denoised(*self.untouched.total(argument))[0]) for argument in operation.arguments]
            result, is_defined = NO, self.milp.all_of(present)
            if not is_defined.never:
                result, is_defined = result_of(self.milp, operation, list(map(Operand, amounts, olds)))
            self._results[operation] = result, self.milp.all_of((*present, is_defined))
        return self._results[operation]

    def _meaning(self, key: GroundAtom) -> Affine:
        milp = self.milp
        match key:
            case "passes", number:
                return self.passes(self.facts.value_tests[number])
            case "goes_up" | "goes_down" as way, position, stage:
                action, old = self.actions[position], self.row[position]
                is_filled_in = isnan(old) or old in self.causal.features[position].special
                if stage == "settled" or position not in self.causal.affected or is_filled_in:
                    return action.up if way == "goes_up" else action.down
                return action.final.compare(">" if way == "goes_up" else "<", fixed(old))
            case "violates", stage, number:
                position, op, bound, _, present = self._effect_bound(number)
                value = self._stages[position, stage]
                return milp.all_of((present, self._filled(position, value), ~value.compare(op, bound)))
            case "falls_short", number:
                position, op, _, landing, _ = self._effect_bound(number)
                return (
                    NO
                    if "=" in op
                    else ~self._stages[position, "settled"].compare(WITH_EQUALITY[op], landing)
                )
            case "out_of_range", position:
                if self.query.features[position].unordered:
                    return NO
                final, (low, high) = self.actions[position].final, self.query.features[position].range
                return milp.any_of((final.compare("<", fixed(low)), final.compare(">", fixed(high))))
        return known(key in self._true_inputs)

    def _filled(self, position: int, value: NumberValue | CategoryValue) -> Affine:
        """Effects do nothing to a value that is missing, is a special code, or stands outside the order."""
        feature = self.causal.features[position]
        if isinstance(value, CategoryValue):
            return value.among(lambda code: not feature.blank(code))
        if self.row[position] in feature.special:
            return value.replaced if isinstance(value, ReplacedCode) else NO
        return value.present

    def passes(self, test: Compare | Missing | Relation) -> Affine:
        if isinstance(test, Relation):
            amount, present = self._sum(test.sum)
            return NO if present.never else self.milp.all_of((present, self.milp.compare(amount, test.op)))
        value = self.value(test.feature)
        if isinstance(test, Missing):
            return ~value.present
        if isinstance(value, CategoryValue):
            return value.among(set(codes_passing(self.causal[test.feature], test)).__contains__)
        return NO if isinstance(test.value, str) else value.compare(test.op, fixed(test.value))


def _exact(expression: Affine, near: float) -> Affine:
    """Drops rounding noise, as a state does; exactly `near`, where only noise parts the two."""
    noise = expression.size * NOISE
    if abs(expression.constant - near) <= noise:
        return Affine(expression.terms, near, expression.size)
    constant = float(grid.tidy(expression.constant, noise))
    return expression if expression.terms else fixed(constant)
