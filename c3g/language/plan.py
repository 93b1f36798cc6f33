"""The order in which a body's literals give its variables their values."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from c3g.language.rewrite import is_anonymous, is_hidden
from c3g.language.syntax import Node, Rule, descendants, is_call
from c3g.language.text import Mistake

MAX_VARIABLES = 200


class PlannedLiteral(NamedTuple):
    literal: Node
    position: int  # in the body as written
    assigns: bool = False  # an equation, turned so that its left side takes the value of its right
    inner: tuple[tuple[PlannedLiteral, ...], ...] = ()  # for a `not`, or for each element of an aggregate


Plan = tuple[PlannedLiteral, ...]


def variables(nodes: Iterable[Node]) -> set[str]:
    return {node.value for node in descendants(nodes) if node.kind == "variable"}


def plan_rule(rule: Rule) -> Plan:
    """Raises when a variable gets no value, or gets one that nothing uses."""
    uses = Counter(node.value for node in descendants(rule.nodes) if node.kind == "variable")
    if len(uses) > MAX_VARIABLES:
        raise Mistake(rule.at, f"This rule has more than {MAX_VARIABLES} variables. Split it up.")
    if uses:
        _refuse_idle(rule, uses)
    return plan(rule.body, set(), rule.nodes[:1] if rule.head else ())


def plan(body: Sequence[Node], bound: set[str], outputs: Sequence[Node] = ()) -> Plan:
    """Tests come as early as they can. Tables bind before features, so that categories need not be known."""
    bound = set(bound)
    scope = bound | _exposed([*body, *outputs])
    needs = [variables([literal]) & scope if scope else scope for literal in body]
    waiting = list(range(len(body)))
    steps: list[PlannedLiteral] = []

    def take(literal: Node, position: int, assigns: bool = False) -> None:
        steps.append(PlannedLiteral(literal, position, assigns, _inner_plans(literal, bound)))
        bound.update(needs[position])

    while waiting:
        blocked = []
        for position in waiting:
            if needs[position] <= bound:
                take(body[position], position)
            else:
                blocked.append(position)
        offers = [
            (offer, position) for position in blocked if (offer := _offer(body[position], bound, scope))
        ]
        if not offers:
            break
        (_, literal), position = min(offers, key=lambda entry: entry[0][0])
        take(literal, position, literal.kind == "compare")
        waiting = [other for other in blocked if other != position]
    if unsafe := scope - bound:
        nodes = [n for n in descendants([*outputs, *body]) if n.kind == "variable" and n.value in unsafe]
        raise _unsafe(min(nodes, key=lambda node: is_hidden(node.value)))
    return tuple(steps)


def _exposed(nodes: Iterable[Node]) -> set[str]:
    """The variables that belong to this scope, and not to an aggregate or a negation within it."""
    found: set[str] = set()
    for node in nodes:
        if node.kind == "variable":
            found.add(node.value)
        elif node.kind == "not":
            if node.value != ":":
                found |= {name for name in _exposed(node.parts) if not is_anonymous(name)}
        elif node.parts and node.kind != "aggregate":
            found |= _exposed(node.parts)
    return found


def _offer(literal: Node, bound: set[str], scope: set[str]) -> tuple[int, Node] | None:
    """How readily the literal can bind variables now, lowest first, and the literal as it would."""
    if literal.kind == "atom":
        return 1 if variables([literal]) & bound else 2, literal
    if literal.kind == "compare" and literal.value == ("=",):
        for pattern, term in (literal.parts, literal.parts[::-1]):
            if _is_pattern(pattern) and variables([term]) & scope <= bound:
                late = any(n.kind in ("name", "interval") or is_call(n, "was") for n in descendants([term]))
                return 3 if late else 0, literal.having((pattern, term))
    return None


def _is_pattern(node: Node) -> bool:
    if node.kind == "call":
        return not is_call(node, "was", "change") and all(map(_is_pattern, node.parts))
    return node.kind in ("variable", "constant", "name")


def _inner_plans(literal: Node, bound: set[str]) -> tuple[Plan, ...]:
    if literal.kind == "not":
        return (plan(literal.parts, bound),)
    aggregates = [side for side in literal.parts if side.kind == "aggregate"]
    if len(aggregates) > 1:
        raise Mistake(literal.at, "Two aggregates cannot be compared. Write N = #count{...} for one first.")
    return tuple(plan(e.parts[1:], bound, e.parts[:1]) for side in aggregates for e in side.parts)


def _refuse_idle(rule: Rule, uses: Counter[str]) -> None:
    """`Sex = "female"` and `sex = Female` are legal in clingo, and always hold."""
    for node in descendants(rule.body):
        if node.kind == "compare" and node.value == ("=",):
            for side, other in (node.parts, node.parts[::-1]):
                if side.kind == "variable" and uses[side.value] == 1 and side.value[0].isupper():
                    fix = _as_column(side.value)
                    if side.value in ("True", "False"):
                        fix = f"Write {side.value.lower()}."
                    elif other.kind == "name" or is_call(other, "was"):
                        fix = f'If it is a category, write "{side.value}". {fix}'
                    raise Mistake(side.at, f"{side.value} is a variable here, and nothing uses it. {fix}")


def _unsafe(node: Node) -> Mistake:
    if is_hidden(node.value):
        return Mistake(node.at, "Nothing gives this a value. _ can stand only in a body's helper atom.")
    fix = f"Write {node.value.lower()}." if node.value in ("True", "False") else _as_column(node.value)
    return Mistake(node.at, f"{node.value} is a variable here, and nothing gives it a value. {fix}")


def _as_column(name: str) -> str:
    return f"If it is a column, write it in backticks: `{name}`."
