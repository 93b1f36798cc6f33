"""A decision list, written in the syntax of s(CASP)."""

from __future__ import annotations

import math
import re
import sys
from itertools import groupby

from c3g.language.formulas import AllOf, AtLeast, Compare, Formula, Helper, Missing, Not, Relation, Value
from c3g.language.logic import negated
from c3g.language.values import write_value
from c3g.models.forms import DecisionList
from c3g.models.rules.text import Names, flattened, helpers_of, literals

_OPERATORS = {"=": "#=", "<": "#<", "<=": "#=<", ">": "#>", ">=": "#>="}
# s(CASP) gives these its own meaning: with two arguments, as a column has, and with one, as a helper has.
_RESERVED = {
    *("is", "mod", "rem", "not", "forall", "writef", "goal_origin"),
    *("=", "\\=", "<", ">", "=<", ">=", "=:=", "=\\=", "@<", "@>", "@=<", "@>="),
    *("#=", "#<>", "#<", "#>", "#=<", "#>="),
    *("+", "*", "/", "//", "**", "^", "<<", ">>", ",", ";", "|", ".", ":", ":-", "::"),
}
_RESERVED_FOR_HELPERS = (
    "is",
    "mod",
    "rem",
    "call",
    "write",
    "builtin",
    "abducible",
    "assume",
    "chs",
    "proved",
)


def write_prolog(form: DecisionList) -> str:
    """Rules over facts `feature(X, Value)`. A missing value has no fact."""
    names = Names()
    for word in _RESERVED_FOR_HELPERS:
        names.new(word)  # so that no helper gets it
    form = flattened(form, names)
    predicates = _predicates(form.features)
    writer = _Writer(names, predicates)
    head = "label"
    while head in predicates.values():
        head += "_"
    # Prolog has no "first rule wins", so each run of rules for one label excludes the runs before it.
    labels: list[str] = []
    earlier: list[str] = []
    for label, run in groupby(form.decisions, lambda decision: decision.label):
        name = names.new("rule", True)
        labels.append(_clause(f"{head}(X,{_value(label)})", [f"{name}(X)", *earlier]))
        earlier.append(f"not {name}(X)")
        for decision in run:
            writer.define(f"{name}(X)", decision.body)
    labels.append(_clause(f"{head}(X,{_value(form.otherwise)})", earlier))
    for helper in helpers_of(form):
        for body in helper.parts:
            writer.define(f"{_atom(helper.name)}(X)", body)
    notes = [
        f"% s(CASP) reserves the name {_quoted(column)}. Give that column as {_atom(predicate)}(X,Value)."
        for column, predicate in predicates.items()
        if predicate != column
    ]
    return "\n".join([*labels, *writer.clauses, *writer.extras, *notes]) + "\n"


def _predicates(columns: list[str]) -> dict[str, str]:
    """Each column's predicate: its own name, unless that is reserved or starts with a negating minus."""
    predicates, taken = {}, {*columns, *_RESERVED}
    for column in columns:
        predicate = column
        if column in _RESERVED or column.startswith("-"):
            predicate = re.sub("^-", "_", column)
            while predicate in taken:
                predicate += "_"
            taken.add(predicate)
        predicates[column] = predicate
    return predicates


class _Writer:
    def __init__(self, names: Names, predicates: dict[str, str]) -> None:
        self.names = names
        self.atoms = {column: _atom(predicate) for column, predicate in predicates.items()}
        self.clauses: list[str] = []
        self.extras: list[str] = []
        self._tests: dict[Formula, str] = {}
        self._weights = 0

    def define(self, head: str, body: Formula) -> None:
        self.clauses.append(self._rule(head, body))

    def _rule(self, head: str, body: Formula) -> str:
        goals: list[str] = []
        variables: dict[str, str] = {}
        for literal in literals(body):
            goals.append(self._goal(literal, goals, variables))
        return _clause(head, goals)

    def _goal(self, literal: Formula, goals: list[str], variables: dict[str, str]) -> str:
        def variable(feature: str) -> str:
            if feature not in variables:
                variables[feature] = f"N{len(variables) + 1}"
                goals.append(f"{self.atoms[feature]}(X,{variables[feature]})")
            return variables[feature]

        match literal:
            case Compare(feature, "=", str() | bool() as value):
                return f"{self.atoms[feature]}(X,{_value(value)})"
            case Compare(feature, op, float() | int() as number):
                return f"{variable(feature)} {_OPERATORS[op]} {_number(number)}"
            case Helper(name):
                return f"{_atom(name)}(X)"
            case Not(Missing(feature)):
                return f"{self.atoms[feature]}(X,_)"
            case Not(Helper() | Compare(_, "=", str() | bool()) as part):
                return f"not {self._goal(part, goals, variables)}"
            case Not() | Missing():
                return f"not {self._named(negated(literal))}(X)"
            case Relation(total, op):
                terms = [f"{_number(term.coefficient)} * {variable(term.feature)}" for term in total.terms]
                return f"{' + '.join(terms)} {_OPERATORS[op]} {_number(-total.constant)}"
            case AtLeast(bound, weights, parts):
                counted = [self._counted(*pair, goals) for pair in zip(weights, parts, strict=True)]
                return f"{' + '.join(counted)} #>= {bound}"
        return "0 #= 0" if isinstance(literal, AllOf) else "0 #= 1"

    def _named(self, test: Formula) -> str:
        """`not` takes one goal, and must also hold where the value is missing."""
        if test not in self._tests:
            self._tests[test] = self.names.new("test", True)
            self.extras.append(self._rule(f"{self._tests[test]}(X)", test))
        return self._tests[test]

    def _counted(self, weight: int, part: Formula, goals: list[str]) -> str:
        self._weights += 1
        key = self._weights
        self.extras.append(self._rule(f"counts(X,{key},{weight})", part))
        self.extras.append(self._rule(f"counts(X,{key},0)", negated(part)))
        goals.append(f"counts(X,{key},W{key})")
        return f"W{key}"


def _clause(head: str, goals: list[str]) -> str:
    return f"{head} :- {', '.join(goals)}." if goals else f"{head}."


def _atom(name: str) -> str:
    return name if re.fullmatch("[a-z][A-Za-z0-9_]*", name) else _quoted(name)


def _quoted(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace("'", "\\'")
    return "'" + "".join(char if char.isprintable() else f"\\x{ord(char):x}\\" for char in escaped) + "'"


def _number(number: float) -> str:
    if math.isinf(number):
        number = math.copysign(sys.float_info.max, number)
    return re.sub(r"^(-?\d+)e", r"\1.0e", write_value(number + 0))


def _value(value: Value) -> str:
    if isinstance(value, str):
        return _quoted(value)
    return write_value(value) if isinstance(value, bool) else _number(value)
