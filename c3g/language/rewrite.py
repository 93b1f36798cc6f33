"""Rules in their simplest form: no constants, pools or chains, and only patterns inside body atoms."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping
from itertools import count, product

from c3g.language.syntax import GroundingLimit, Node, Rule, branch, descendants, is_call
from c3g.language.text import Mistake

ARITHMETIC = ("sum", "product", "power", "minus", "function")


def is_hidden(variable: str) -> bool:
    """Whether rewriting made the variable."""
    return variable.startswith("#")


def is_anonymous(variable: str) -> bool:
    """Whether the variable is local to its literal, as `_` is, and so makes no instances of its own."""
    return variable.startswith("#_")


def expand(rules: Iterable[Rule], constants: Mapping[str, Node], budget: GroundingLimit) -> list[Rule]:
    """The rules with their constants put in, and one copy for each choice from their pools."""
    values: dict[str, tuple[Node, int]] = {}

    def substitute(node: Node) -> Node:
        if node.kind == "name" and node.value in values:
            value, size = values[node.value]
            budget.spend(size, node.at)
            return value._replace(at=node.at)
        return branch(node.kind, node.value, map(substitute, node.parts), node.at) if node.parts else node

    for name, term in constants.items():
        for node in descendants([term]):
            is_unset = node.kind == "name" and node.value in constants and node.value not in values
            if is_unset or node.kind == "variable":
                raise Mistake(node.at, "A #const can use only values, and constants set above it.")
        term = substitute(term)
        values[name] = term, len(descendants([term]))

    expanded = []
    for rule in rules:
        nodes = tuple(map(substitute, rule.nodes)) if values else rule.nodes
        pooled = any(node.kind in ("pool", "interval") for node in descendants(nodes))
        for chosen in _choices(nodes, budget, rule.at) if pooled else [nodes]:
            head, body = (None, chosen) if rule.head is None else (chosen[0], chosen[1:])
            expanded.append(Rule(head, body, rule.source, rule.at))
    return expanded


def _choices(nodes: tuple[Node, ...], budget: GroundingLimit, at: int) -> list[tuple[Node, ...]]:
    options = [_unpool(node, budget) for node in nodes]
    copies = math.prod(map(len, options))
    if copies > 1:
        budget.spend((copies - 1) * len(descendants(option[0] for option in options)), at)
    return list(product(*options))


def _unpool(node: Node, budget: GroundingLimit) -> list[Node]:
    if not node.parts:
        return [node]
    _refuse_always_true(node)
    if node.kind in ("pool", "aggregate"):
        choices = [choice for part in node.parts for choice in _unpool(part, budget)]
        return choices if node.kind == "pool" else [node.having(choices)]
    choices = [node.having(parts) for parts in _choices(node.parts, budget, node.at)]
    if node.kind == "not" and node.value == ":" and len(choices) > 1:
        return [branch("not", None, [branch("not", None, choices, node.at)], node.at)]
    return choices


def _refuse_always_true(node: Node) -> None:
    test, operator = (node.parts[0], "=") if node.kind == "not" and not node.value else (node, "!=")
    if test.kind == "compare" and test.value == (operator,):
        kinds = {"name" if is_call(side, "was") else side.kind for side in test.parts}
        if kinds in ({"name", "pool"}, {"name", "interval"}):
            raise Mistake(
                node.at,
                "This always holds, since a value differs from at least one of several. "
                "Write one != for each value, joined by commas.",
            )


class Simplifier:
    """Moves what a body atom cannot match on into comparisons with hidden variables.

    `symbols` are the names that the file's helpers take as arguments. Any other name is a feature.
    """

    def __init__(self, symbols: Collection[str]) -> None:
        self.symbols = symbols
        self._numbers = count()

    def rule(self, rule: Rule) -> Rule:
        body: list[Node] = []
        for literal in rule.body:
            self._literal(literal, body, body)
        head = rule.head and rule.head.having([self._term(part, body) for part in rule.head.parts])
        return Rule(head, tuple(body), rule.source, rule.at)

    def _hidden(self, prefix: str, at: int) -> Node:
        return Node("variable", f"{prefix}{next(self._numbers)}", (), at)

    def _literal(self, node: Node, into: list[Node], outer: list[Node]) -> None:
        """Intervals go to `outer`, because they multiply the rule even from under a `not`."""
        if node.kind == "atom":
            into.append(node.having([self._pattern(self._term(part, outer), into) for part in node.parts]))
        elif node.kind == "compare":
            sides = [self._side(side, outer) for side in node.parts]
            for index, operator in enumerate(node.value):
                pair = sides[index], sides[index + 1]
                into.append(Node("compare", (operator,), pair, pair[0].at, node.depth))
        elif node.kind == "not":
            inner: list[Node] = []
            for part in node.parts:
                self._literal(part, inner, inner if node.value == ":" else outer)
            into.append(node.having(inner))
        else:
            into.append(node.having([self._term(part, outer) for part in node.parts]))

    def _side(self, node: Node, outer: list[Node]) -> Node:
        if node.kind != "aggregate":
            return self._term(node, outer)
        function = "#count" if node.value == "{" else node.value
        return node._replace(value=function, parts=tuple(map(self._element, node.parts)))

    def _element(self, node: Node) -> Node:
        conditions: list[Node] = []
        for literal in node.parts if node.kind == "member" else node.parts[1:]:
            self._literal(literal, conditions, conditions)
            if literal is node.parts[0]:
                terms = Node("call", "", tuple(map(_as_term, conditions[-1:])), node.at)
        if node.kind != "member":
            terms = self._term(node.parts[0], conditions)
        return Node("element", None, (terms, *conditions), node.at)

    def _term(self, node: Node, into: list[Node]) -> Node:
        if node.kind == "variable" and node.value == "_":
            return self._hidden("#_", node.at)
        if node.kind == "aggregate":
            raise Mistake(node.at, "An aggregate stands alone on one side of a comparison, in a body.")
        if node.kind == "truth":
            raise Mistake(node.at, "As a value, write true or false without the #.")
        if not node.parts:
            return node
        node = node.having([self._term(part, into) for part in node.parts])
        return self._named(node, "#", into) if node.kind == "interval" else node

    def _pattern(self, node: Node, into: list[Node]) -> Node:
        is_feature = node.kind == "name" and node.value not in self.symbols
        if is_feature or node.kind in ARITHMETIC or is_call(node, "was", "change"):
            return self._named(node, "#_", into)
        return node.having([self._pattern(part, into) for part in node.parts])

    def _named(self, term: Node, prefix: str, into: list[Node]) -> Node:
        variable = self._hidden(prefix, term.at)
        into.append(Node("compare", ("=",), (variable, term), term.at))
        return variable


def _as_term(literal: Node) -> Node:
    """A term that tells one member of `{ ... }` from another: its shape, then its leaves."""
    shape, leaves = [], []
    for node in descendants([literal]):
        if node.kind not in ("constant", "name", "variable"):
            shape.append((node.kind, node.value))
        elif not (literal.kind == "not" and node.kind == "variable" and is_anonymous(node.value)):
            leaves.append(node)
    return Node("call", str(shape), tuple(leaves), literal.at)
