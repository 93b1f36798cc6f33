"""The tree that the parser builds, and the limit on the work done with it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from c3g.language.ground import Source
from c3g.language.text import Mistake

MAX_NESTING = 50
MAX_STEPS = 1_000_000


class Node(NamedTuple):
    """A term or a literal.

    kind            value                       parts
    constant        text, number or bool
    name, variable  its name
    call            its name; "" for a tuple    arguments
    sum, product    the operators between       operands
    function        its name, such as "log"     arguments
    power, minus, interval, pool                operands
    aggregate       its function                elements: a tuple of terms, then the conditions
    truth           True or False
    atom            (name, arity)               arguments
    test            "changed" or "missing"      the feature
    compare         the operators between       operands
    not             ":" for a scope of its own  literals that must not all hold
    shift           "+=", "-=" or "~"           the feature, the right side
    """

    kind: str
    value: Any
    parts: tuple[Node, ...]
    at: int  # offset in the text
    depth: int = 0

    def having(self, parts: Iterable[Node]) -> Node:
        return Node(self.kind, self.value, tuple(parts), self.at, self.depth)


def branch(kind: str, value: Any, parts: Iterable[Node], at: int) -> Node:
    parts = tuple(parts)
    depth = 1 + max([part.depth for part in parts], default=0)
    if depth > MAX_NESTING:
        raise Mistake(at, f"This nests more than {MAX_NESTING} deep. Split it into helper rules.")
    return Node(kind, value, parts, at, depth)


def descendants(nodes: Iterable[Node]) -> list[Node]:
    """The nodes and all that they hold, in the order of the text."""
    found = []
    for node in nodes:
        found.append(node)
        if node.parts:
            found += descendants(node.parts)
    return found


def is_call(node: Node, *names: str) -> bool:
    return node.kind == "call" and node.value in names and len(node.parts) == 1


class Rule(NamedTuple):
    head: Node | None
    body: tuple[Node, ...]
    source: Source
    at: int

    @property
    def nodes(self) -> tuple[Node, ...]:
        return self.body if self.head is None else (self.head, *self.body)

    def mapped(self, change: Callable[[Node], Node]) -> Rule:
        return self._replace(head=self.head and change(self.head), body=tuple(map(change, self.body)))


class GroundingLimit:
    """Stops rules that would ground for ever, or fill the memory."""

    def __init__(self) -> None:
        self.left = MAX_STEPS

    def spend(self, steps: int, at: int) -> None:
        self.left -= steps
        if self.left < 0:
            raise Mistake(
                at,
                f"Grounding passed its limit of {MAX_STEPS:,} steps here. "
                "Bound a recursion that has no end, or use fewer values.",
            )
