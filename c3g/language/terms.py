"""The values of terms: constants, features, and expressions over features."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from typing import Any, TypeAlias

from c3g.language.arithmetic import FeatureTerm, Linear, applied, combined, multiplied
from c3g.language.formulas import Operation
from c3g.language.functions import advice_on
from c3g.language.ground import Kind
from c3g.language.syntax import GroundingLimit, Node, is_call
from c3g.language.text import Mistake
from c3g.language.values import (
    Ground,
    Number,
    Symbol,
    compound,
    is_number,
    write_name,
    write_value,
)

Binding: TypeAlias = dict[str, Ground]


Operand: TypeAlias = Ground | FeatureTerm | Linear


def closest(word: str, known: Iterable[str]) -> str | None:
    by_lower = {name.lower(): name for name in known}
    close = get_close_matches(word.lower()[:200], by_lower, n=1)
    return by_lower[close[0]] if close else None


class Terms:
    """Evaluates terms. Unless `complete`, a name outside the vocabulary is a feature of unknown kind."""

    def __init__(
        self, vocabulary: Mapping[str, Kind], complete: bool, symbols: Collection[str], budget: GroundingLimit
    ) -> None:
        self.vocabulary = vocabulary
        self.complete = complete
        self.symbols = symbols
        self.budget = budget
        self.linear_only = False

    def is_feature(self, name: str) -> bool:
        return name in self.vocabulary or not self.complete

    def kind(self, name: str) -> Kind:
        return self.vocabulary.get(name) or Kind()

    def unknown_feature(self, name: str, at: int) -> Mistake:
        categories = [c for kind in self.vocabulary.values() for c in kind.categories or ()]
        if name in categories:
            fix = f" As a category, it goes in quotes: {write_value(name)}."
        elif close := closest(name, self.vocabulary):
            fix = f" Did you mean {write_name(close)}?"
        else:
            fix = f" The features are {listing(map(write_name, self.vocabulary))}."
        return Mistake(at, f"Unknown feature {write_name(name)}.{fix}")

    def ground(self, node: Node, binding: Binding) -> Ground:
        """The term as an argument, where a name stands for itself."""
        match node.kind:
            case "constant":
                return node.value
            case "variable":
                held = binding[node.value]
                if isinstance(held, Symbol):  # hashing and comparing take time in its size
                    self.budget.spend(held.size // 4, node.at)
                return held
            case "name":
                return Symbol(node.value)
            case "call" if not is_call(node, "was", "change"):
                arguments = tuple([self.ground(part, binding) for part in node.parts])
                symbol = compound(node.value, arguments, node.at)
                self.budget.spend(symbol.size // 4, node.at)
                return symbol
        value = self.operand(node, binding)
        if isinstance(value, FeatureTerm | Linear):
            raise Mistake(node.at, "This must be a fixed value, so it cannot read a feature.")
        return value

    def operand(self, node: Node, binding: Binding) -> Operand:
        """The term in a comparison, where a feature's name stands for its value."""
        match node.kind:
            case "name" if self.is_feature(node.value):
                return FeatureTerm(node.value)
            case "name" if node.value not in self.symbols:
                raise self.unknown_feature(node.value, node.at)
            case "call" if is_call(node, "was"):
                return FeatureTerm(self.feature(node.parts[0], binding).name, True)
            case "call" if is_call(node, "change"):
                now = self.feature(node.parts[0], binding)
                self.linear(now, node.parts[0].at)
                return Linear({now: 1, FeatureTerm(now.name, True): -1})
            case "constant" | "variable" | "name" | "call":
                return self.ground(node, binding)
        return self._arithmetic(node, binding)

    def feature(self, node: Node, binding: Binding) -> FeatureTerm:
        """The feature that a term names."""
        if is_call(node, "was"):
            return FeatureTerm(self.feature(node.parts[0], binding).name, True)
        value = self.ground(node, binding) if node.kind in ("name", "variable", "constant") else None
        name = name_of(value)
        if name is None:
            raise Mistake(node.at, "A feature's name must stand here.")
        if not self.is_feature(name):
            raise self.unknown_feature(name, node.at)
        return FeatureTerm(name)

    def lifted(self, value: Operand) -> Operand:
        """A variable that holds a feature's name stands for the feature, as the name would."""
        if isinstance(value, Symbol) and not value.arguments and self.is_feature(value.name):
            return FeatureTerm(value.name)
        return value

    def linear(self, value: Any, at: int) -> Linear:
        value = self.lifted(value)
        if isinstance(value, Linear):
            return value
        if isinstance(value, FeatureTerm):
            if self.kind(value.name).categories is not None:
                raise Mistake(
                    at,
                    f"{write_name(value.name)} holds categories, so it takes no arithmetic and does not "
                    f"compare with a number's value. Test it with = or changed({write_name(value.name)}).",
                )
            return Linear({value: 1})
        if not is_number(value):
            raise Mistake(at, f"A number must stand here, not {write_value(value)}.{advice_on(value)}")
        return Linear({}, value)

    def _arithmetic(self, node: Node, binding: Binding) -> Number | Linear:
        self.budget.spend(len(node.parts) // 2, node.at)
        parts = [self.linear(self.operand(part, binding), part.at) for part in node.parts]
        if node.kind == "sum":
            signs = [1, *(1 if operator == "+" else -1 for operator in node.value)]
            result = combined(zip(signs, parts, strict=True), node.at)
        elif node.kind == "minus":
            result = combined([(-1, parts[0])], node.at)
        elif node.kind == "function":
            result = applied(node.value, parts, node.at)
        else:
            result = parts[0]
            for operator, right, part in zip(node.value, parts[1:], node.parts[1:], strict=True):
                self.budget.spend(len(result.coefficients), node.at)
                result = multiplied(result, operator, right, part.at)
        if node.kind == "power" and node.parts[0].kind == "minus" and result.coefficients:
            fix = "For minus a power, write -(x ** y); for a power of minus x, write (0 - x) ** y."
            raise Mistake(node.at, f"This sign can be read in two ways. {fix}")
        if self.linear_only and any(isinstance(part, Operation) for part in result.coefficients):
            raise Mistake(
                node.parts[-1].at,
                "In a model, arithmetic over features must be linear: multiply or divide only by a constant. "
                "For a ratio, write a > 0.4 * b.",
            )
        return result if result.coefficients else result.constant


def name_of(value: object) -> str | None:
    if isinstance(value, Symbol) and not value.arguments:
        return value.name
    return value if isinstance(value, str) else None


def listing(words: Iterable[str], most: int = 12) -> str:
    words = list(words)
    return ", ".join(words[:most] + ["..."] * (len(words) > most)) or "none"
