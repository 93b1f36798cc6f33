"""A decision list, written in the rule language."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from c3g.errors import C3GError
from c3g.language.formulas import (
    FALSE,
    TRUE,
    AllOf,
    AnyOf,
    AtLeast,
    Compare,
    Formula,
    Helper,
    Missing,
    Not,
    Relation,
    Value,
    walk,
)
from c3g.language.ground import Decision
from c3g.language.logic import all_of, any_of, helper, negated
from c3g.language.values import is_identifier, write_name, write_value
from c3g.models.forms import DecisionList


def as_value(value: Any, role: str) -> Value:
    """A Python value that rules can spell, for a numpy one too."""
    if isinstance(value, np.str_ | np.bool_ | np.integer | np.floating):
        value = value.item()
    if not isinstance(value, str | int | float) or pd.isna(value):
        raise C3GError(f"{role} must be text, a number or a bool, not {value!r}.")
    return value


class Names:
    """Gives out identifiers, each once."""

    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._counts: dict[str, int] = {}

    def new(self, wanted: str, numbered: bool = False) -> str:
        stem = wanted if is_identifier(wanted) else re.sub("[^A-Za-z0-9]+", "_", wanted).strip("_")
        stem = name = stem if is_identifier(stem) else f"helper_{stem}"
        while name in self._taken or (numbered and name == stem):
            self._counts[stem] = self._counts.get(stem, 0) + 1
            name = f"{stem}{'_' * stem[-1].isdigit()}{self._counts[stem]}"
        self._taken.add(name)
        return name


def literals(body: Formula) -> tuple[Formula, ...]:
    return body.parts if isinstance(body, AllOf) else (body,)


def flattened(form: DecisionList, names: Names) -> DecisionList:
    """The same decisions, where each body is a list of literals and each helper has its own name."""
    flat: dict[Formula, Formula] = {}
    standing_for: dict[Formula, Formula] = {}

    def literal(body: Formula) -> Formula:
        if not isinstance(body, AllOf | AnyOf) or not body.parts:
            return body
        if body not in standing_for:
            standing_for[body] = Helper(
                names.new("case", True), body.parts if isinstance(body, AnyOf) else (body,)
            )
        return standing_for[body]

    for formula in walk(decision.body for decision in form.decisions):
        result = formula
        match formula:
            case Compare(op=op, value=str()) if op != "=":
                result = FALSE
            case Compare():
                result = replace(formula, value=as_value(formula.value, f"A value of {formula.feature!r}"))
            case Not():
                result = negated(literal(flat[formula.part]))
            case AllOf():
                result = all_of(part for body in formula.parts for part in literals(flat[body]))
            case AnyOf():
                result = any_of(flat[part] for part in formula.parts)
                result = literal(result) if isinstance(result, AnyOf) else result
            case Helper():
                result = helper(names.new(formula.name), (flat[part] for part in formula.parts))
            case AtLeast():
                result = replace(formula, parts=tuple(literal(flat[part]) for part in formula.parts))
        flat[formula] = result
    decisions = [Decision(as_value(d.label, "A label"), flat[d.body], d.source) for d in form.decisions]
    return DecisionList(tuple(decisions), as_value(form.otherwise, "A label"))


def helpers_of(form: DecisionList) -> list[Helper]:
    return [f for f in walk(decision.body for decision in form.decisions) if isinstance(f, Helper)]


def write_lines(form: DecisionList) -> list[str]:
    """A flattened form's statements, starting with one for each decision."""
    lines = [_rule(f"label({write_value(decision.label)})", decision.body) for decision in form.decisions]
    lines += [_rule(each.name, body) for each in helpers_of(form) for body in each.parts]
    return [*lines, f"otherwise({write_value(form.otherwise)})."]


def _rule(head: str, body: Formula) -> str:
    return f"{head}." if body is TRUE else f"{head} :- {', '.join(map(write_literal, literals(body)))}."


def write_literal(formula: Formula) -> str:
    match formula:
        case Not(Compare(feature, "=", value)):
            return f"{write_name(feature)} != {write_value(value)}"
        case Not(part):
            return f"not {write_literal(part)}"
        case Compare(feature, op, value):
            return f"{write_name(feature)} {op} {write_value(value)}"
        case Missing(feature):
            return f"missing({write_name(feature)})"
        case Helper(name):
            return name
        case Relation(total, op):
            terms = weighted((term.coefficient, write_name(term.feature)) for term in total.terms)
            return f"{terms} {op} {write_value(-total.constant)}"
        case AtLeast(bound, weights, parts):
            elements = (f"{weights[i]}, {i} : {write_literal(part)}" for i, part in enumerate(parts))
            return f"#sum{{{'; '.join(elements)}}} >= {bound}"
        case AllOf(()) | AnyOf(()):
            return "#true" if isinstance(formula, AllOf) else "#false"
    raise C3GError(f"A model reads only present values, so it cannot hold {formula}.")


def weighted(terms: Iterable[tuple[float, str]]) -> str:
    return " + ".join(f"{write_value(coefficient)} * {name}" for coefficient, name in terms)
