"""Weights that depend on the direction of an action, or on the row's old values."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from c3g.language.bodies import Bodies
from c3g.language.formulas import MIRRORED, TRUE, reads
from c3g.language.ground import WeightRule
from c3g.language.plan import PlannedLiteral
from c3g.language.program import PlannedRule
from c3g.language.syntax import Node, is_call
from c3g.language.terms import Binding
from c3g.language.text import Mistake
from c3g.language.values import amount, is_number, write_name, write_value

_SIGNS = {">": (1,), ">=": (1,), "<": (-1,), "<=": (-1,)}


def weight_rules(clause: PlannedRule, bodies: Bodies) -> Iterator[WeightRule]:
    """The tests of direction are taken out of the body, so that what is left reads only the row."""
    terms, (named, size) = bodies.terms, clause.head.parts
    moves = [move for step in clause.plan if (move := _move(step))]
    rest = tuple(step for step in clause.plan if not _move(step))
    for binding, body in bodies.instances(rest, {}):
        name, weight = terms.feature(named, binding).name, terms.ground(size, binding)
        if not is_number(weight) or weight < 0:  # type: ignore[operator]
            raise Mistake(size.at, f"A weight must be a fixed number, 0 or more, not {write_value(weight)}.")
        for other, was in reads([body]):
            if not was:
                raise _not_old(name, other, _blamed(rest, binding, bodies) or clause.head)
        signs = {1, -1}
        for node, allowed in moves:
            if (other := terms.feature(node, binding).name) != name:
                raise _not_old(name, other, node)
            if len(allowed) == 1 and terms.kind(name).categories is not None:
                bodies.comparisons.order(name, node.at)
            signs &= set(allowed)
        if not signs:
            raise Mistake(moves[-1][0].at, "No action goes both up and down. Write one rule for each.")
        direction = signs.pop() if len(signs) == 1 else 0
        yield WeightRule(name, amount(weight, size.at), direction, body, clause.rule.source)


def _move(step: PlannedLiteral) -> tuple[Node, tuple[int, ...]] | None:
    """For `change(f) < 0`, `f < was(f)`, `changed(f)` and their like: f, and the signs of its move."""
    literal: Any = step.literal
    if (literal.kind, literal.value) == ("test", "changed"):
        return literal.parts[0], (1, -1)
    if literal.kind != "compare" or literal.value[0] not in _SIGNS:
        return None
    (op,), (left, right) = literal.value, literal.parts
    for own, operator, other in ((left, op, right), (right, MIRRORED[op], left)):
        if is_call(own, "change") and (other.kind, other.value) == ("constant", 0):
            return own.parts[0], _SIGNS[operator]
        if is_call(other, "was") and own.kind in ("name", "variable") and own[:2] == other.parts[0][:2]:
            return own, _SIGNS[operator]
    return None


def _blamed(plan: tuple[PlannedLiteral, ...], binding: Binding, bodies: Bodies) -> Node | None:
    """The first literal that reads a new value."""
    for step in plan:
        for _, condition in bodies.instances((step,), binding):
            if condition is not TRUE and not all(was for _, was in reads([condition])):
                return step.literal
    return None


def _not_old(name: str, other: str, node: Node) -> Mistake:
    return Mistake(
        node.at,
        f"A weight can depend only on old values, as in was({write_name(other)}), and on the direction of "
        f"its own feature, as in change({write_name(name)}) < 0. For more, write a charge: cost(C) :- ...",
    )
