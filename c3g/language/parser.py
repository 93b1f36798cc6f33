"""Text to syntax trees."""

from __future__ import annotations

import math
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from lark import Lark, Token, UnexpectedInput

from c3g.language.diagnosis import diagnose
from c3g.language.syntax import Node, Rule, branch, is_call
from c3g.language.text import Mistake, Text
from c3g.language.values import read_number, unquote

_SPELLINGS = {"==": "=", "<>": "!="}
_SPECIALS = {
    "#true": ("truth", True),
    "#false": ("truth", False),
    "#inf": ("constant", -math.inf),
    "#sup": ("constant", math.inf),
}


class Parsed(NamedTuple):
    rules: list[Rule]
    constants: dict[str, Node]  # from #const
    defined: set[tuple[str, int]]  # from #defined


def parse(text: Text) -> Parsed:
    try:
        statements: Any = _parser().parse(text.content)
    except UnexpectedInput as error:
        raise diagnose(error, text.content) from None
    parsed = Parsed([], {}, set())
    for statement in statements:
        match statement:
            case "rule", head, body, start, dot:
                parsed.rules.append(Rule(head, body, text.source(start, dot.end_pos), start))
            case "const", name, term:
                if name in parsed.constants:
                    raise Mistake(_at(name), f"The constant {name} is set twice. Remove one.")
                parsed.constants[str(name)] = term
            case "defined", signature:
                parsed.defined.add(signature)
    return parsed


@cache
def _parser() -> Lark:
    grammar = files("c3g.language").joinpath("rules.lark").read_text(encoding="utf-8")
    builder: Any = _Builder()
    return Lark(grammar, parser="lalr", lexer="basic", transformer=builder)


def _at(token: Token) -> int:
    return token.start_pos or 0


def _literal(node: Node) -> Node:
    """What a term means where a condition or a head must stand."""
    match node.kind:
        case "compare" | "not" | "truth" | "shift":
            return node
        case "name":
            return Node("atom", (node.value, 0), (), node.at)
        case "call" if is_call(node, "changed", "missing"):
            return node._replace(kind="test")
        case "call" if node.value:
            return node._replace(kind="atom", value=(node.value, len(node.parts)))
        case "pool":
            return node.having(map(_literal, node.parts))
        case "minus":
            raise Mistake(node.at, "Classical negation is not supported. Write not.")
        case "variable":
            raise Mistake(node.at, f"{node.value} is a variable. A helper's name starts in lower case.")
    raise Mistake(node.at, "This is a value, not a condition. Compare it with something, as in x > 1000.")


def _head(node: Node) -> Node:
    if any(part.kind == "aggregate" and part.value == "{" for part in (node, *node.parts)):
        raise Mistake(
            node.at,
            "Choice rules are not supported: c3g does the choosing. "
            "Say what may change with range or categories.",
        )
    return _literal(node)


def _pooled(choices: list[Node], at: int) -> Node:
    return choices[0] if len(choices) == 1 else branch("pool", None, choices, at)


def _chain(kind: str, items: list[Any]) -> Node:
    operators = tuple([_SPELLINGS.get(token, str(token)) for token in items[1::2]])
    return branch(kind, operators, items[::2], items[0].at)


class _Builder:
    """One method for each rule of the grammar, called as the parser reduces it."""

    def start(self, items: list[Any]) -> list[Any]:
        return items

    body = literals = pool = terms = start

    def fact(self, items: list[Any]) -> tuple[Any, ...]:
        return "rule", _head(items[0]), (), items[0].at, items[1]

    def rule(self, items: list[Any]) -> tuple[Any, ...]:
        head, _, body, dot = items
        return "rule", _head(head), tuple(map(_literal, body or ())), head.at, dot

    def constraint(self, items: list[Any]) -> tuple[Any, ...]:
        return "rule", None, tuple(map(_literal, items[1])), _at(items[0]), items[2]

    def const(self, items: list[Any]) -> tuple[Any, ...]:
        if items[1] != "=":
            raise Mistake(_at(items[1]), "Write #const name = value.")
        return "const", items[0], items[2]

    def defined(self, items: list[Any]) -> tuple[Any, ...]:
        return "defined", (str(items[0]), read_number(items[2], _at(items[2])))

    def shift(self, items: list[Any]) -> Node:
        return branch("shift", str(items[1]), items[::2], items[0].at)

    def conditional(self, items: list[Any]) -> Node:
        literal, conditions = items
        fails = branch("not", ":", [_literal(literal)], literal.at)
        return branch("not", ":", [*map(_literal, conditions), fails], literal.at)

    def negation(self, items: list[Any]) -> Node:
        return branch("not", None, [_literal(items[1])], _at(items[0]))

    def compare(self, items: list[Any]) -> Node:
        return _chain("compare", items)

    def sum(self, items: list[Any]) -> Node:
        return _chain("sum", items)

    def product(self, items: list[Any]) -> Node:
        return _chain("product", items)

    def bounded(self, items: list[Any]) -> Node:
        parts = [item if isinstance(item, Node) else self.number([item]) for item in items if item]
        return branch("compare", ("<=",) * (len(parts) - 1), parts, parts[0].at)

    capped = bounded

    def interval(self, items: list[Any]) -> Node:
        return branch("interval", None, items, items[0].at)

    def raised(self, items: list[Any]) -> Node:
        return branch("power", ("**",), items, items[0].at)

    def minus(self, items: list[Any]) -> Node:
        return branch("minus", None, items[1:], _at(items[0]))

    def absolute(self, items: list[Any]) -> Node:
        return branch("function", "abs", items[1:2], _at(items[0]))

    def number(self, items: list[Any]) -> Node:
        digits, at = str(items[0]), _at(items[0])
        if digits[0] == "0" and digits[1:2].isdigit():
            raise Mistake(at, "Write a number without commas or leading zeros, as in 50000 or 50_000.")
        return Node("constant", read_number(digits, at), (), at)

    def string(self, items: list[Any]) -> Node:
        return Node("constant", unquote(items[0]), (), _at(items[0]))

    def name(self, items: list[Any]) -> Node:
        if items[0] in ("true", "false"):
            return Node("constant", items[0] == "true", (), _at(items[0]))
        return Node("name", str(items[0]), (), _at(items[0]))

    def column(self, items: list[Any]) -> Node:
        return Node("name", unquote(items[0]), (), _at(items[0]))

    def variable(self, items: list[Any]) -> Node:
        return Node("variable", str(items[0]), (), _at(items[0]))

    def special(self, items: list[Any]) -> Node:
        return Node(*_SPECIALS[items[0]], (), _at(items[0]))

    def call(self, items: list[Any]) -> Node:
        name, at = str(items[0]), _at(items[0])
        return _pooled([branch("call", name, terms, at) for terms in items[2]], at)

    def group(self, items: list[Any]) -> Node:
        at = _at(items[0])
        choices = [
            terms[0] if isinstance(terms, list) and len(terms) == 1 else branch("call", "", terms, at)
            for terms in items[1]
        ]
        return _pooled(choices, at)

    def arguments(self, items: list[Any]) -> list[Node]:
        return items[0] if items else []

    def trailing(self, items: list[Any]) -> tuple[Node, ...]:
        return tuple(items[0])  # not a list, so that (a,) stays a tuple

    def more_terms(self, items: list[Any]) -> list[Node]:
        items[0].append(items[1])
        return items[0]

    def aggregate(self, items: list[Any]) -> Node:
        at = _at(items[0])
        elements = [
            branch("element", None, [branch("call", "", terms, at), *map(_literal, conditions)], at)
            for terms, conditions in items[2:]
        ]
        return branch("aggregate", str(items[0]), elements, at)

    def braces(self, items: list[Any]) -> Node:
        elements = [
            branch("member", None, map(_literal, [literal, *conditions]), literal.at)
            for literal, conditions in items[1:]
        ]
        return branch("aggregate", "{", elements, _at(items[0]))

    def element(self, items: list[Any]) -> tuple[Any, ...]:
        return items[0], items[1] or ()

    member = element
