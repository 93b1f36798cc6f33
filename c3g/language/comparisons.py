"""Comparisons, turned into formulas by what is known of the features."""

from __future__ import annotations

from fractions import Fraction
from functools import cached_property
from typing import Any

from c3g.language.arithmetic import FeatureTerm, Linear, combined
from c3g.language.evaluate import OPERATORS
from c3g.language.formulas import (
    FALSE,
    MIRRORED,
    TRUE,
    Changed,
    Compare,
    Formula,
    Missing,
    Not,
    Relation,
    Value,
)
from c3g.language.functions import advice_on
from c3g.language.logic import all_of, any_of, negated
from c3g.language.substitution import present
from c3g.language.syntax import Node, descendants
from c3g.language.terms import Binding, Operand, Terms, closest, listing
from c3g.language.text import Mistake
from c3g.language.values import Symbol, bounded, is_number, plain, sort_key, write_name, write_value


class Comparisons:
    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self._spellings: dict[str, dict[Any, Value]] = {}

    def compare(self, node: Node, binding: Binding) -> Formula:
        (operator,), (left, right) = node.value, node.parts
        a, b = self.terms.operand(left, binding), self.terms.operand(right, binding)
        if left.kind == right.kind == "constant" and str in (type(a), type(b)):
            text = left if isinstance(a, str) else right
            raise Mistake(text.at, f"Both sides are constants. For a column, write {write_name(text.value)}.")
        for call, value, other in ((left, a, b), (right, b, a)):
            if isinstance(value, Symbol) and is_number(other) and self._is_call_on_a_feature(call):
                raise Mistake(call.at, f"{write_value(value)} is no number.{advice_on(value)}")
        if isinstance(a, Symbol) and self._means_its_name(right, a):
            b = Symbol(right.value)
        elif isinstance(b, Symbol) and self._means_its_name(left, b):
            a = Symbol(left.value)
        return self.between(a, operator, b, left, right)

    def _is_call_on_a_feature(self, node: Node) -> bool:
        """As a mere term, `round(age)` would stand above every number, whatever the age."""
        names = [part.value for part in descendants(node.parts) if part.kind == "name"]
        return node.kind == "call" and any(map(self.terms.is_feature, names))

    def _means_its_name(self, node: Node, other: Symbol) -> bool:
        """In `column(F), F != age`, names are compared, not values."""
        is_symbol = node.kind == "name" and node.value in self.terms.symbols
        return is_symbol and self.terms.is_feature(other.name)

    def between(self, a: Operand, operator: Any, b: Operand, left: Node, right: Node) -> Formula:
        if operator == "!=":
            return negated(self.between(a, "=", b, left, right))
        if not (isinstance(a, Symbol) and isinstance(b, Symbol)):
            a, b = self._lifted(a, b), self._lifted(b, a)
        if not isinstance(a, FeatureTerm | Linear):
            if isinstance(b, FeatureTerm | Linear):
                return self.between(b, MIRRORED[operator], a, right, left)
            if (
                operator != "="
                and isinstance(a, str) != isinstance(b, str)
                and float not in (type(a), type(b))
            ):
                raise Mistake(
                    left.at, f"{write_value(a)} and {write_value(b)} have no order. Compare like with like."
                )
            return TRUE if OPERATORS[operator](sort_key(a), sort_key(b)) else FALSE
        if isinstance(a, FeatureTerm):
            if not isinstance(b, FeatureTerm | Linear):
                return self.with_constant(a, operator, b, right)
            if isinstance(b, FeatureTerm) and self.is_category(a) and self.is_category(b):
                return self._categories(a, operator, b, left.at)
        difference = [(1, self.terms.linear(a, left.at)), (-1, self.terms.linear(b, right.at))]
        return _against_zero(combined(difference, left.at), operator, left.at)

    def _lifted(self, value: Operand, other: Operand) -> Operand:
        # Without a vocabulary, a name that meets a feature is likelier a category that lacks its quotes.
        if isinstance(other, FeatureTerm) and not self.terms.complete:
            return value
        return self.terms.lifted(value)

    def is_category(self, feature: FeatureTerm) -> bool:
        return self.terms.kind(feature.name).categories is not None

    def with_constant(self, feature: FeatureTerm, operator: Any, value: Any, node: Node) -> Formula:
        if operator != "=" and (self.is_category(feature) or isinstance(value, str)):
            order = self.order(feature.name, node.at)
            rank = order.index(self.level(feature.name, value, node))
            self.terms.budget.spend(len(order), node.at)
            chosen = [level for index, level in enumerate(order) if OPERATORS[operator](index, rank)]
            return any_of(Compare(feature.name, "=", level, feature.was) for level in chosen)
        if node.kind == "variable" and self._meant_for_another(feature.name, value):
            return FALSE
        return Compare(feature.name, operator, self.value(feature.name, value, node.at), feature.was)

    def _meant_for_another(self, name: str, value: Any) -> bool:
        """One table may serve several features, so only text that none of them has is a misspelling."""
        kind = self.terms.kind(name)
        if kind.categories is None or not kind.closed or plain(value) in self.spellings(name):
            return False
        return value in self._all_categories or not isinstance(value, str | Symbol)

    @cached_property
    def _all_categories(self) -> set[Value]:
        return {value for name in self.terms.vocabulary for value in self.spellings(name)}

    def spellings(self, name: str) -> dict[Any, Value]:
        """Each category under itself, so that 3.0 finds 3 and true finds True."""
        if name not in self._spellings:
            kind = self.terms.kind(name)
            self._spellings[name] = {value: value for value in (*(kind.categories or ()), *kind.ordered)}
        return self._spellings[name]

    def value(self, name: str, value: Any, at: int) -> Value:
        """The constant as the feature holds it."""
        kind, value = self.terms.kind(name), plain(value)
        if isinstance(value, Symbol):
            quoted = f" A category goes in quotes: {write_value(value.name)}."
            fix = advice_on(value) if value.arguments else quoted
            raise Mistake(at, f"{write_value(value)} cannot be a value of {write_name(name)}.{fix}")
        if kind.categories is None:
            if name not in self.terms.vocabulary:
                return value
            if isinstance(value, str):
                raise Mistake(
                    at, f"{write_name(name)} holds numbers, and {write_value(value)} is text. Write a number."
                )
            return int(value) if isinstance(value, bool) else value
        known = self.spellings(name)
        if value not in known and kind.closed:
            raise Mistake(
                at, f"{write_name(name)} has no category {write_value(value)}.{_offer(value, known)}"
            )
        return known.get(value, value)

    def order(self, name: str, at: int) -> tuple[Value, ...]:
        kind, written = self.terms.kind(name), write_name(name)
        if kind.categories is None and name in self.terms.vocabulary:
            raise Mistake(at, f"{written} holds numbers, and this is text. Write a number.")
        if not kind.ordered:
            raise Mistake(
                at,
                f"The categories of {written} have no order. "
                f"Use = or !=, or declare ordered({written}, (lowest, ..., highest)).",
            )
        return kind.ordered

    def level(self, name: str, value: Any, node: Node) -> Value:
        order, value = self.order(name, node.at), self.value(name, value, node.at)
        if value not in order:
            raise Mistake(
                node.at, f"The order of {write_name(name)} lacks {write_value(value)}.{_offer(value, order)}"
            )
        return value

    def _categories(self, a: FeatureTerm, operator: str, b: FeatureTerm, at: int) -> Formula:
        if operator == "=" and a.name == b.name:  # this way it holds for a category not seen before, too
            same = TRUE if a.was == b.was else Not(Changed(a.name))
            return all_of([same, Not(Missing(a.name, a.was and b.was))])
        if operator == "=":
            mine, theirs = self.spellings(a.name), self.spellings(b.name)
            is_open = not self.terms.kind(a.name).closed or not self.terms.kind(b.name).closed
            shared = [value for value in mine | theirs if is_open or (value in mine and value in theirs)]
            self.terms.budget.spend(len(mine) + len(theirs), at)
            return any_of(
                all_of(Compare(f.name, "=", self.spellings(f.name).get(value, value), f.was) for f in (a, b))
                for value in shared
            )
        order = self.order(a.name, at)
        if order != self.order(b.name, at):
            raise Mistake(at, f"{write_name(a.name)} and {write_name(b.name)} must have the same order.")
        here = Node("constant", None, (), at)
        return any_of(
            all_of([Compare(b.name, "=", level, b.was), self.with_constant(a, operator, level, here)])
            for level in order
        )


def _offer(value: Any, known: Any) -> str:
    by_text = {str(category): category for category in known}
    close = closest(str(value), by_text)
    if close is not None:
        return f" Did you mean {write_value(by_text[close])}?"
    return f" It has {listing(map(write_value, known))}."


def _against_zero(difference: Linear, operator: Any, at: int) -> Formula:
    kept = [part for part, factor in difference.coefficients.items() if factor]
    # A feature that cancels out must still be there, as any comparison fails on a missing value.
    cancelled = Linear({part: 1 for part, factor in difference.coefficients.items() if not factor})
    test: Formula
    if len(kept) == 1 and isinstance(feature := kept[0], FeatureTerm):
        coefficient = difference.coefficients[feature]
        threshold = plain(bounded(-Fraction(difference.constant) / coefficient, at))
        test = Compare(
            feature.name, operator if coefficient > 0 else MIRRORED[operator], threshold, feature.was
        )
    elif kept:
        test = Relation(difference.as_sum(at), operator)
    else:
        test = TRUE if OPERATORS[operator](difference.constant, 0) else FALSE
    return all_of([test, present(cancelled.as_sum(at).reads())])
