"""Declarations: read without a vocabulary, then checked against one."""

from __future__ import annotations

from collections import Counter
from typing import Any

from c3g.language.bodies import Bodies
from c3g.language.comparisons import Comparisons
from c3g.language.formulas import TRUE, Value
from c3g.language.ground import Declaration
from c3g.language.helpers import ground_helpers
from c3g.language.program import BUILT_IN, Program, atoms
from c3g.language.syntax import GroundingLimit, Node
from c3g.language.terms import Terms, name_of
from c3g.language.text import Mistake
from c3g.language.values import Ground, Symbol, amount, is_number, plain, write_name, write_value

Declared = list[tuple[Declaration, Node]]  # each with the head that it came from
FOR_NUMBERS = ("range", "step", "special", "constant_sum")


def read_declarations(program: Program) -> Declared:
    clauses = program.of("declaration")
    bodies = Bodies(Terms({}, False, program.symbols, GroundingLimit()))
    ground_helpers(program, [atom.value for clause in clauses for atom in atoms(clause.rule.body)], bodies)
    declared: Declared = []
    groups: dict[Ground, tuple[dict[str, None], Any]] = {}
    for clause in clauses:
        head, source = clause.head, clause.rule.source
        for binding, condition in bodies.instances(clause.plan, {}):
            if condition is not TRUE:
                fix = "Write a constraint instead."
                if head.value[0] == "weight":
                    fix = "A weight can depend on an old value, as in was(children) > 0."
                raise Mistake(head.at, f"A declaration cannot depend on a feature's value. {fix}")
            values = [bodies.terms.ground(part, binding) for part in head.parts]
            if head.value == ("constant_sum", 2):
                groups.setdefault(values[0], ({}, clause))[0][_name(values[1], head.parts[1])] = None
            elif head.value[0] == "reason":
                text, members = _text(values[0], head.parts[0], head), _items(values[1], head.parts[1])
                for index, member in enumerate(members):
                    node = _item(head.parts[1], index)
                    declaration = Declaration("reason", _name(member, node), (text,), source)
                    declared.append((declaration, head.having([node])))
            else:
                declared.append((Declaration(head.value[0], *_contents(head, values), source), head))
    for group, (columns, clause) in groups.items():
        if len(columns) < 2:
            raise Mistake(
                clause.head.at,
                f"The group {write_value(group)} has one column. For a list, write constant_sum((a, b)).",
            )
        parts = tuple(columns)
        declared.append((Declaration("constant_sum", parts[0], parts, clause.rule.source), clause.head))
    return list(dict(declared).items())


def _contents(head: Node, values: list[Any]) -> tuple[str, tuple[Value, ...]]:
    kind, last = head.value[0], head.parts[-1]
    if kind in ("one_hot", "constant_sum"):
        columns = tuple(_name(value, last) for value in _items(values[-1], last))
        if len(set(columns)) < max(2, len(columns)):
            raise Mistake(last.at, f"{kind} needs two or more different columns, as in (a, b, c).")
        return _name(values[0], head.parts[0]) if kind == "one_hot" else columns[0], columns
    feature = _name(values[0], head.parts[0])
    if kind in ("categories", "ordered"):
        items = _items(values[1], last)
        for index, item in enumerate(items):
            if isinstance(item, Symbol):
                fix = (
                    f"Write {write_value(item.name)}, in quotes." if not item.arguments else "Write one list."
                )
                raise Mistake(_item(last, index).at, f"{write_value(item)} is not a category. {fix}")
        return feature, tuple(map(plain, items))
    if kind in ("name", "unit"):
        if len(values) == 3 and isinstance(values[1], Symbol):
            fix = 'Write a number, or a category in quotes, as in name(job, "adm", "clerk").'
            raise Mistake(head.parts[1].at, f"{write_value(values[1])} is not a value. {fix}")
        return feature, (*map(plain, values[1:-1]), _text(values[-1], last, head))
    if kind == "special":
        codes = _items(values[1], last)
        for index, code in enumerate(codes):
            if not is_number(code):
                raise Mistake(_item(last, index).at, f"A special code is a number, not {write_value(code)}.")
            amount(plain(code), _item(last, index).at)
        return feature, tuple(map(plain, codes))
    for value, node in zip(values[1:], head.parts[1:], strict=True):
        if not is_number(value):
            raise Mistake(node.at, f"{kind} needs a finite number here, not {write_value(value)}.")
    numbers = tuple(map(plain, values[1:]))
    if kind in ("range", "lever") and numbers and numbers[0] > numbers[1]:
        raise Mistake(head.parts[1].at, "The low end of this range is above its high end. Swap them.")
    if kind == "step" and numbers[0] <= 0:
        raise Mistake(last.at, "A step must be above 0.")
    if kind == "weight" and numbers[0] < 0:
        raise Mistake(last.at, "A weight must be 0 or more.")
    for number, node in zip(numbers, head.parts[1:], strict=True):
        amount(number, node.at, divisor=kind == "step")
    return feature, numbers


def _name(value: Ground, node: Node) -> str:
    name = name_of(value)
    if not name:
        raise Mistake(node.at, f"A feature's name must stand here, not {write_value(value)}.")
    return name


def _text(value: Ground, node: Node, head: Node) -> str:
    if not (isinstance(value, str) and value.strip()):
        raise Mistake(node.at, f"Some text must stand here, in quotes. Write {BUILT_IN[head.value][1]}.")
    return value


def _items(value: Ground, node: Node) -> tuple[Any, ...]:
    items = value.arguments if isinstance(value, Symbol) and not value.name else (value,)
    if not items:
        raise Mistake(node.at, "This list is empty. Name at least one value.")
    for item, times in Counter(items).items():
        if times > 1:
            raise Mistake(node.at, f"This list has {write_value(item)} twice. Remove one.")
    return items


def _item(node: Node, index: int) -> Node:
    return node.parts[index] if node.kind == "call" and index < len(node.parts) else node


def check_declarations(declared: Declared, comparisons: Comparisons) -> None:
    terms = comparisons.terms
    for declaration, head in declared:
        kind, name, last = declaration.kind, declaration.feature, head.parts[-1]
        named = [(name, head.parts[0])]
        if kind in ("one_hot", "constant_sum"):
            named = [(str(column), _item(last, index)) for index, column in enumerate(declaration.arguments)]
        for column, node in named:
            if not terms.is_feature(column):
                raise terms.unknown_feature(column, node.at)
            if kind in FOR_NUMBERS and terms.kind(column).categories is not None:
                raise Mistake(
                    node.at,
                    f"{write_name(column)} holds categories, and {kind} is for numbers. "
                    f"To limit its values, write categories({write_name(column)}, (...)).",
                )
        if kind == "name" and len(declaration.arguments) == 2:
            comparisons.value(name, declaration.arguments[0], head.parts[1].at)
        if terms.kind(name).categories is None:
            continue
        if kind in ("increasing", "decreasing"):
            comparisons.order(name, head.parts[0].at)
        if kind == "categories":
            for index, value in enumerate(declaration.arguments):
                comparisons.value(name, value, _item(last, index).at)
