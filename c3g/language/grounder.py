"""A checked file and a vocabulary to statements without variables."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from c3g.language.arithmetic import FeatureTerm, Linear, combined
from c3g.language.bodies import Bodies
from c3g.language.declarations import Declared, check_declarations
from c3g.language.definedness import Definedness, on_amounts
from c3g.language.equations import Piece, as_shifts
from c3g.language.formulas import FALSE, Compare, Formula, Sum, Value, parts_of
from c3g.language.functions import advice_on
from c3g.language.ground import (
    ChargeRule,
    Constraint,
    Decision,
    Declaration,
    Effect,
    GroundRules,
    Kind,
    Shift,
    WeightRule,
)
from c3g.language.helpers import ground_helpers
from c3g.language.logic import MAX_DEPTH, all_of, any_of
from c3g.language.plan import variables
from c3g.language.program import USAGE, PlannedRule, Program
from c3g.language.rewrite import ARITHMETIC, is_anonymous
from c3g.language.syntax import GroundingLimit, Node, descendants, is_call
from c3g.language.terms import Binding, Terms, closest
from c3g.language.text import Mistake
from c3g.language.values import Symbol, amount, is_number, plain, write_name, write_value
from c3g.language.weights import weight_rules


class Grounder:
    """Use it inside `program.text.blamed()`."""

    def __init__(
        self, program: Program, declared: Declared, vocabulary: Mapping[str, Kind], complete: bool = True
    ) -> None:
        self.program = program
        self.terms = Terms(vocabulary, complete, program.symbols, GroundingLimit())
        self.terms.linear_only = bool(program.of("decision", "otherwise"))
        self.definedness = Definedness(self.terms.kind)
        self.bodies = Bodies(self.terms)
        self.comparisons = self.bodies.comparisons
        self._depths: dict[Formula, int] = {}
        if complete:
            absent = program.optional.difference(vocabulary)
            check_declarations([each for each in declared if not _is_void(each[0], absent)], self.comparisons)
            self._check_names()
        ground_helpers(program, program.helpers, self.bodies)

    def rules(self) -> GroundRules:
        of = self.program.of
        effects = [effect for clause in of("effect") for effect in self._effects(clause)]
        shifts = [*(shift for clause in of("shift") for shift in self._shifts(clause)), *self._equations()]
        constraints = [
            Constraint(body, clause.rule.source)
            for clause in of("constraint")
            for _, body in self._instances(clause)
        ]
        charges = [charge for clause in of("charge") for charge in self._charges(clause)]
        constraints += self.definedness.constraints
        weights = [rule for clause in of("weight") for rule in self._weights(clause)]
        return GroundRules(tuple(effects), tuple(shifts), tuple(constraints), tuple(charges), tuple(weights))

    def decisions(self, clause: PlannedRule) -> list[Decision]:
        instances = self._instances(clause)
        if not instances and not variables([clause.head]):
            instances = [({}, FALSE)]  # the label is still one of the model's
        label = clause.head.parts[0]
        return [Decision(self._label(label, found), body, clause.rule.source) for found, body in instances]

    def _label(self, node: Node, binding: Binding) -> Value:
        value = self.terms.ground(node, binding)
        if isinstance(value, Symbol) and (value.arguments or not value.name):
            raise Mistake(node.at, "A label is text, a number, true or false.")
        return value.name if isinstance(value, Symbol) else plain(value)

    def _instances(self, clause: PlannedRule) -> list[tuple[Binding, Formula]]:
        """Instances that differ only in what `_` stands for are one."""
        merged: dict[object, tuple[Binding, list[Formula]]] = {}
        for binding, body in self.bodies.instances(clause.plan, {}):
            key = tuple([item for item in binding.items() if not is_anonymous(item[0])])
            merged.setdefault(key, (binding, []))[1].append(body)
        instances = [(binding, any_of(bodies)) for binding, bodies in merged.values()]
        for _, body in instances:
            self.terms.budget.spend(2, clause.rule.at)
            self._depth(body, 0, clause.rule.at)
            self.definedness.of_body(body, clause.rule.source)
        return instances

    def _depth(self, formula: Formula, above: int, at: int) -> int:
        parts = parts_of(formula)
        if parts and above < MAX_DEPTH and formula not in self._depths:
            self._depths[formula] = 1 + max([self._depth(part, above + 1, at) for part in parts])
        depth = self._depths.get(formula, 1) if parts else 0
        if above + depth > MAX_DEPTH:
            raise Mistake(
                at, f"Conditions nest more than {MAX_DEPTH} deep here. Use shorter chains of helpers."
            )
        return depth

    def _effects(self, clause: PlannedRule) -> Iterator[Effect]:
        (operator,), (left, right) = clause.head.value, clause.head.parts
        for binding, body in self._instances(clause):
            feature = self.terms.feature(left, binding)
            value = self.terms.lifted(self.terms.operand(right, binding))
            for bound, condition in self._bounds(feature, operator, value, clause.head):
                if isinstance(bound, Sum):
                    self.definedness.of_head(bound, body, clause.rule.source)
                yield Effect(feature.name, operator, bound, all_of([body, *condition]), clause.rule.source)

    def _bounds(
        self, feature: FeatureTerm, operator: str, value: Any, head: Node
    ) -> Iterator[tuple[Sum | Value, list[Formula]]]:
        """An effect's bound. One that copies a category has a bound for each, under a condition."""
        name, (left, right) = feature.name, head.parts
        is_constant = not isinstance(value, FeatureTerm | Linear)
        if not self.comparisons.is_category(feature):
            if is_constant and not is_number(value):
                value = self.comparisons.value(name, value, right.at)
            yield self.terms.linear(value, right.at).as_sum(right.at), []
            return

        def bound(category: Any) -> Value:
            if operator == "=":
                return self.comparisons.value(name, category, right.at)
            return self.comparisons.level(name, category, right)

        if is_constant:
            yield bound(value), []
        elif isinstance(value, FeatureTerm) and self.comparisons.is_category(value):
            for category in self.comparisons.spellings(value.name):
                self.terms.budget.spend(2, right.at)
                yield bound(category), [Compare(value.name, "=", category, value.was)]
        else:
            self.terms.linear(feature, left.at)

    def _shifts(self, clause: PlannedRule) -> Iterator[Shift]:
        left, right = clause.head.parts
        for binding, body in self._instances(clause):
            feature = self.terms.feature(left, binding)
            self.terms.linear(feature, left.at)
            size = self.terms.linear(self.terms.operand(right, binding), right.at)
            signed = combined([(1 if clause.head.value == "+=" else -1, size)], right.at).as_sum(right.at)
            self.definedness.of_head(signed, body, clause.rule.source)
            yield Shift(feature.name, signed, body, clause.rule.source)

    def _equations(self) -> Iterator[Shift]:
        equations: dict[str, list[Piece]] = {}
        for clause in self.program.of("equation"):
            left, right = clause.head.parts
            for binding, body in self._instances(clause):
                feature = self.terms.feature(left, binding)
                name = write_name(feature.name)
                if self.comparisons.is_category(feature):
                    raise Mistake(
                        left.at,
                        f"{name} holds categories, and ~ is for numbers. "
                        f'Write an effect, as in {name} = "value" :- conditions.',
                    )
                value = self.terms.linear(self.terms.operand(right, binding), right.at)
                self.definedness.of_head(value.as_sum(right.at), body, clause.rule.source)
                equations.setdefault(feature.name, []).append(Piece(value, body, clause.rule))
        for name, pieces in equations.items():
            yield from as_shifts(name, pieces, self.terms)

    def _charges(self, clause: PlannedRule) -> Iterator[ChargeRule]:
        (node,), source = clause.head.parts, clause.rule.source
        for binding, body in self._instances(clause):
            price: Any = self.terms.lifted(self.terms.operand(node, binding))
            if isinstance(price, FeatureTerm | Linear):
                total = self.terms.linear(price, node.at).as_sum(node.at)
                self.definedness.of_head(total, body, source)
                yield ChargeRule(0.0, all_of([body, on_amounts(total, self.terms.kind)]), source, total)
            elif is_number(price) and price >= 0:
                yield ChargeRule(amount(price, node.at), body, source)
            else:
                fault = f"A charge must be a number, 0 or more. This is {write_value(price)}."
                raise Mistake(node.at, fault + advice_on(price))

    def _weights(self, clause: PlannedRule) -> Iterator[WeightRule]:
        for rule in weight_rules(clause, self.bodies):
            self._depth(rule.body, 0, clause.rule.at)
            yield rule

    def _check_names(self) -> None:
        """Finds misspellings even in rules that have no instance."""
        vocabulary = self.terms.vocabulary
        for name, at in self.program.const_names.items():
            if name in vocabulary:
                raise Mistake(at, f"{name} is a feature. Give this #const another name.")
        for node in descendants(node for rule in self.program.written for node in rule.nodes):
            if node.kind in ("compare", "shift", "test", *ARITHMETIC) or is_call(node, "was", "change"):
                for part in node.parts:
                    if part.kind == "name":
                        self.terms.operand(part, {})
        for clause in self.program.unused():
            name, arity = clause.head.value
            if not arity and name in vocabulary:
                raise Mistake(
                    clause.rule.at, f"{name} is a feature. Give it a value, as in {write_name(name)} = true."
                )
            first = clause.head.parts[0] if arity and not clause.rule.body else None
            if first and first.kind == "name" and first.value in vocabulary:
                fix = "Remove it, or use a declaration such as immutable, increasing or range."
                if close := closest(name, USAGE):
                    fix = f"Write {USAGE[close]}, or remove it."
                fault = f"Unknown predicate {name}/{arity}: it is no declaration, and no rule uses it."
                raise Mistake(clause.rule.at, f"{fault} {fix}")


def _is_void(declaration: Declaration, absent: set[str]) -> bool:
    """Whether it speaks only of an optional column that the data lacks. A group needs all its columns."""
    return declaration.feature in absent and declaration.kind not in ("one_hot", "constant_sum")
