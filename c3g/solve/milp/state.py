"""One row's state as an integer program: what each input of the encodings means there."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from c3g.causal import grid
from c3g.causal.effects import baseline, is_exception
from c3g.causal.model import codes_passing
from c3g.language.evaluate import NOISE, decimal_sum, readings
from c3g.language.formulas import Compare, Formula, Missing, Operator, Relation, Sum
from c3g.solve.asp.solver import Key
from c3g.solve.bound_model import BoundModel
from c3g.solve.milp.comparisons import Arithmetic
from c3g.solve.milp.linear import NO, YES, Linear, fixed, known, total
from c3g.solve.milp.logic import Completion, Logic
from c3g.solve.milp.values import Action, Category, Number, on_category, on_number
from c3g.solve.query import Query

CLOSED: dict[Operator, Operator] = {"=": "=", "<": "<=", "<=": "<=", ">": ">=", ">=": ">="}


class Demand(NamedTuple):
    """What an effect asks of its feature, where its bound is `present`."""

    position: int
    op: Operator
    bound: Linear
    landing: Linear
    present: Linear


class State:
    """Values are made causes first, as the encodings ask about them."""

    def __init__(
        self, problem: BoundModel, logic: Logic, row: np.ndarray, question: Query, program: Arithmetic
    ) -> None:
        self.problem, self.causal, self.facts = problem, problem.causal, logic.facts
        self.row, self.question = row, question
        self.program = program
        self.atom = Completion(logic, self.program, self._meaning)
        self.untouched = self.causal.truth(row[None])
        self.actions: dict[int, Action] = {}
        self._stages: dict[tuple[int, str], Number | Category] = {}
        self._demands: dict[int, Demand] = {}
        for position in [
            *(p for p in self.facts.positions if p not in self.causal.affected),
            *self.causal.affected,
        ]:
            self._settle_and_act(position)
        self.atom.add_constraints()

    def holds(self, formula: Formula) -> Linear:
        return self.atom("holds", self.facts.formulas[formula])

    def value(self, name: str) -> Number | Category:
        return self.actions[self.causal.index[name]].final

    def actions_at(self, point: np.ndarray) -> dict[int, float]:
        found = {}
        for position, action in sorted(self.actions.items()):
            if round(action.taken.at(point)):
                feature = self.causal.features[position]
                step = feature.step if feature.categories is None else 1.0
                found[position] = float(grid.multiple(np.rint(action.final.amount.at(point) / step), step))
        return found

    def _settle_and_act(self, position: int) -> None:
        feature, old = self.question.features[position], float(self.row[position])
        if feature.categories is not None:
            self._stages[position, "start"] = Category([(old, YES)])
            pushes = [(landing.constant, rests) for rests, landing in self._landings(position)]
            codes = Category([(old, ~total(rests for _, rests in pushes)), *pushes])
            self._stages[position, "settled"] = codes
            self.actions[position] = on_category(self.program, feature, old, codes)
        else:
            start = self._shifted(position) if old == old else NO
            self._stages[position, "start"] = Number(self.program, start, known(old == old))
            moves = [self.program.when(rests, landing - start) for rests, landing in self._landings(position)]
            number = Number(self.program, _exact(total([start, *moves]), old), known(old == old))
            self._stages[position, "settled"] = number
            self.actions[position] = on_number(self.program, feature, old, number)
        self._stages[position, "final"] = self.actions[position].final

    def _landings(self, position: int) -> Iterator[tuple[Linear, Linear]]:
        """For each effect that can push the feature: whether it comes to rest there, and where that is."""
        for number in self.facts.effects_on.get(position, ()):
            if not (rests := self.atom("rests_on", position, number)).never:
                yield rests, self._demand(number).landing

    def _shifted(self, position: int) -> Linear:
        program, old, moves = self.program, float(self.row[position]), []
        for shift in self.causal.shifts.get(position, ()):
            if not is_exception(shift, self.untouched)[0]:
                amount, present = self._sum(shift.amount)
                moves.append(program.when(program.all_of((self.holds(shift.body), present)), amount))
        exact, step = _exact(total(moves), 0.0), self.causal.features[position].step
        if not exact.terms:
            move = grid.round_half_away(exact.constant, step, exact.size)
            return fixed(decimal_sum(old, move) if move else old)
        if program.is_multiple(exact, step):
            return exact + old
        rounded, upward = program.near(exact, step), program.compare(exact, ">=")
        for error, away in ((rounded - exact, upward), (exact - rounded, ~upward)):
            program.require(program.compare(error, "<=", step / 2))
            program.require(program.compare(error - step / 2, "<"), when=~away)
        return rounded + old

    def _demand(self, number: int) -> Demand:
        if number not in self._demands:
            effect = self.causal.rules.effects[number]
            position, op = self.causal.index[effect.feature], effect.op
            feature, old = self.causal.features[position], float(self.row[position])
            if isinstance(effect.bound, Sum):
                bound, present = self._sum(effect.bound)
                base = float(baseline(effect, self.untouched)[0])
                if not np.isnan(base):  # the row keeps its gap
                    bound = bound - base + old
                    op = CLOSED[op]
                if effect.bound.terms or op != effect.op or bound.size != abs(bound.constant):
                    bound = _exact(bound, old)
            else:
                bound, present = fixed(feature.codes[effect.bound]), YES
            landing = bound if "=" in op else self._next_step(bound, feature.step, 1 if op == ">" else -1)
            self._demands[number] = Demand(position, op, bound, landing, present)
        return self._demands[number]

    def _next_step(self, bound: Linear, step: float, sign: int) -> Linear:
        if not bound.terms:
            return fixed(sign * grid.step_above(sign * bound.constant, step))
        if self.program.is_multiple(bound, step):
            return bound + sign * step
        landing = self.program.near(bound, step)
        self.program.require(self.program.compare((landing - bound) * sign, ">"))
        self.program.require(self.program.compare((landing - bound) * sign - step, "<="))
        return landing

    def _sum(self, expression: Sum) -> tuple[Linear, Linear]:
        """Its value, and whether none of its terms is missing."""
        parts, present = [fixed(expression.constant)], []
        for coefficient, name, reading in readings(expression):
            old = self.row[self.causal.index[name]]
            if reading != "now":
                present.append(known(not np.isnan(old)))
                old = np.nan_to_num(old)
            if reading == "was":
                parts.append(fixed(coefficient * old))
                continue
            amount = self.value(name).amount
            if reading == "change":
                amount = Linear(amount.terms, float(decimal_sum(amount.constant, -old)))
            parts.append(amount * coefficient)
            present.append(self.value(name).present)
        return total(parts), self.program.all_of(present)

    def _meaning(self, key: Key) -> Linear:
        question, program = self.question, self.program
        match key:
            case "passes", number:
                return self.passes(self.facts.value_tests[number])
            case "goes_up" | "goes_down" as way, position, stage:
                action, old = self.actions[position], self.row[position]
                if stage == "settled" or position not in self.causal.affected or old != old:
                    return action.up if way == "goes_up" else action.down
                return action.final.compare(">" if way == "goes_up" else "<", fixed(old))
            case "violates", stage, number:
                position, op, bound, _, present = self._demand(number)
                value = self._stages[position, stage]
                return program.all_of((present, self._filled(position, value), ~value.compare(op, bound)))
            case "falls_short", number:
                position, op, _, landing, _ = self._demand(number)
                return NO if "=" in op else ~self._stages[position, "settled"].compare(CLOSED[op], landing)
            case "out_of_range", position:
                if position not in self.causal.affected or question.features[position].unordered:
                    return NO
                final, (low, high) = self.actions[position].final, question.features[position].range
                return program.any_of((final.compare("<", fixed(low)), final.compare(">", fixed(high))))
        return known(self._given(key))

    def _filled(self, position: int, value: Number | Category) -> Linear:
        """Effects do nothing to a value that is missing, or stands outside the order."""
        blank = self.causal.features[position].blank
        return value.among(lambda code: not blank(code)) if isinstance(value, Category) else value.present

    def _given(self, key: Key) -> object:
        """The inputs that the row and the question decide."""
        question = self.question
        match key:
            case "given", number:
                return self.untouched(self.facts.row_tests[number])[0]
            case "dropped", number:
                effect = self.causal.rules.effects[number]
                return not isinstance(effect.bound, Sum) and is_exception(effect, self.untouched)[0]
            case "immutable", position:
                return question.features[position].immutable
            case "indirect", position:
                return not question.features[position].actionable
            case "increasing" | "decreasing" as way, position:
                feature = question.features[position]
                return getattr(feature, way) and not feature.blank(self.row[position])
            case "lifted", statement:
                return any(self.facts.statements.get(source) == statement for source in question.lifted)
            case "acted_on", answer, position:
                return answer <= len(question.avoid) and position in question.avoid[answer - 1]
            case "wanted", label:
                return question.target.accepts([self.facts.labels[label]])[0]
        raise AssertionError(key)

    def passes(self, test: Compare | Missing | Relation) -> Linear:
        if isinstance(test, Relation):
            amount, present = self._sum(test.sum)
            return (
                NO if present.never else self.program.all_of((present, self.program.compare(amount, test.op)))
            )
        value = self.value(test.feature)
        if isinstance(test, Missing):
            return ~value.present
        if isinstance(value, Category):
            return value.among(set(codes_passing(self.causal[test.feature], test)).__contains__)
        return NO if isinstance(test.value, str) else value.compare(test.op, fixed(test.value))


def _exact(expression: Linear, near: float) -> Linear:
    """Drops rounding noise, as a state does; exactly `near`, where only noise parts the two."""
    noise = expression.size * NOISE
    if abs(expression.constant - near) <= noise:
        return Linear(expression.terms, near, expression.size)
    constant = float(grid.tidy(np.array(expression.constant), np.array(noise)))
    return expression if expression.terms else fixed(constant)
