"""Readable names for what the facts know by number: features, conditions, cuts, rules and labels.

Every name is a clingo string, so no user's text is read as a rule.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from c3g.causal.feature import Feature
from c3g.language.formulas import Changed, Compare, Formula, Helper, Missing, Relation, Sum, Test
from c3g.language.ground import Source
from c3g.results.plain import plain
from c3g.solve.asp.cell_facts import CellFacts
from c3g.solve.asp.cells import PRESENT, Cut, Point

LONGEST = 60  # characters of a condition's name

# What each predicate's arguments are. "_" stays as it is, and a cut belongs to the feature before it.
_SIGNATURES = {
    "feature immutable indirect increasing decreasing blank acts": "feature",
    "cell closed outside chooses": "feature _",
    "above": "_ feature _",
    "position may_fall_at": "feature cut _",
    "all_of any_of on_row given": "condition",
    "negation part": "condition condition",
    "at_least": "condition _",
    "counts": "condition _ condition _",
    "on_change": "condition feature",
    "on_cut": "condition feature cut",
    "effect shift": "rule feature condition",
    "floor ceiling lands_over lands_under combination": "rule feature cut",
    "dropped": "rule",
    "includes": "rule rule",
    "origin": "feature rule",
    "pays": "feature rule _",
    "constraint": "constraint condition",
    "charge": "charge condition",
    "charged": "charge",
    "decision": "model _ condition label",
    "wanted": "model label",
    "branch": "_ _ condition _ _",
    "max_changes clause has_sum needs rank rise reached": "_ _ _ _",
}
ARGUMENTS = {name: kinds.split() for names, kinds in _SIGNATURES.items() for name in names.split()}


class Symbols:
    """Rewrites the facts of one program. Different things get different names."""

    def __init__(self, facts: CellFacts) -> None:
        self._texts: dict[tuple[str, str], str] = {}  # by kind and number
        self._taken: set[tuple[str, str]] = set()
        self._comments: dict[tuple[str, ...], str] = {}  # by how a fact starts
        for position, feature in enumerate(facts.causal.features):
            self._name("feature", position, feature.name)
        for position, axis in facts.axes.items():
            for cut, number in axis.cuts.items():
                self._name(f"cut {position}", number, _cut(axis.feature, cut))
        self._name_statements(facts)
        self._name_conditions(facts)

    def of(self, kind: str, number: object) -> str:
        if kind == "model":
            return "model"
        is_named = kind != "_" and number != "old"
        return quoted(self._texts[kind, str(number)]) if is_named else str(number)

    def atom(self, predicate: str, *arguments: object) -> str:
        terms, feature = [], None
        for kind, argument in zip(ARGUMENTS[predicate], arguments, strict=False):
            feature = argument if kind == "feature" else feature
            terms.append(self.of(f"cut {feature}" if kind == "cut" else kind, argument))
        return f"{predicate}({', '.join(terms)})"

    def fact(self, line: str) -> str:
        """One of `Facts.lines`, with the user's own statement beside it if it stands for one."""
        parts = _parts(line)
        comment = self._comments.get(parts[:2]) or self._comments.get(parts[:3])
        return f"{self.atom(*parts)}." + (f"  % {printable(comment)}" if comment else "")

    def _name(self, kind: str, number: object, text: str) -> None:
        name = text = printable(text)
        if (kind, name) in self._taken:
            name = f"{text} #{number}"
        while (kind, name) in self._taken:
            name += "'"
        self._taken.add((kind, name))
        self._texts[kind, str(number)] = name

    def _name_statement(self, kind: str, number: int, predicate: str, source: Source) -> None:
        self._name(kind, number, str(source))
        self._comments[predicate, str(number)] = source.text

    def _name_statements(self, facts: CellFacts) -> None:
        for rule, number in facts.rules.items():
            self._name_statement("rule", number, type(rule).__name__.lower(), rule.source)
        for effect, twin in facts.twins.items():
            self._name("rule", twin, f"{effect.source}, for a row with a gap")
        for source, number in facts.statements.items():
            self._name_statement("constraint", number, "constraint", source)
        for number, charge in enumerate(facts.causal.rules.charges):
            self._name_statement("charge", number, "charge", charge.source)
        for axis in facts.axes.values():
            for number, point in axis.origins.items():
                if point.shifts:
                    self._name("rule", number, _point(point))
        for model, form in facts.decision_lists.items():
            for number, label in enumerate(form.labels):
                self._name("label", number, str(label))
            for place, decision in enumerate(form.decisions, start=1):
                self._comments["decision", str(model), str(place)] = (
                    f"{decision.source}  {decision.source.text}"
                )

    def _name_conditions(self, facts: CellFacts) -> None:
        """The user's tests and helpers are called as they were written, and the rest after their parts."""
        written = {str(n): _written(f) for f, n in facts.formulas.items() if isinstance(f, Test | Helper)}
        written |= {str(number): _written(test) for test, number in facts.row_tests.items()}
        definitions: dict[str, tuple[str, ...]] = {}
        for predicate, number, *others in map(_parts, facts.lines):
            if predicate in ("part", "counts"):
                definitions[number] += (others[predicate == "counts"],)
            elif ARGUMENTS[predicate][0] == "condition":
                definitions[number] = (predicate, *others)
        for number, definition in definitions.items():
            text = written.get(number) or self._described(*definition)
            self._name("condition", number, text if len(text) <= LONGEST else f"{text[:LONGEST]}...")

    def _described(self, predicate: str, *arguments: str) -> str:
        def listed(numbers: Iterable[str], word: str) -> str:
            texts = (self._texts["condition", number] for number in numbers)
            return word.join(f"({text})" if " and " in text or " or " in text else text for text in texts)

        match predicate:
            case "on_cut":
                feature, cut = arguments
                return " ".join([self._texts["feature", feature], self._texts[f"cut {feature}", cut]])
            case "negation":
                return f"not {listed(arguments, '')}"
            case "all_of":
                return listed(arguments, " and ") or "true"
            case "any_of":
                return listed(arguments, " or ") or "false"
        return f"at least {arguments[0]} of {listed(arguments[1:], ', ')}"


def printable(text: object) -> str:
    """On one line, so that it cannot end a comment."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in str(text))


def quoted(text: object) -> str:
    return '"' + printable(text).replace("\\", "\\\\").replace('"', '\\"') + '"'


def term(value: Any) -> str:
    """A whole number that clingo can hold, or else text."""
    value = _simplest(value)
    return str(value) if type(value) is int and abs(value) < 2**31 else quoted(value)


def shortest_bound(edge: float) -> tuple[float, bool]:
    """An edge just below a round number stands for that number. Gives the number, and whether it is that."""
    above = float(np.nextafter(edge, np.inf))
    return (above, True) if len(str(above)) < len(str(edge)) else (float(edge), False)


def _simplest(value: Any) -> Any:
    value = plain(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _parts(line: str) -> tuple[str, ...]:
    predicate, _, arguments = line.removesuffix(").").partition("(")
    return predicate, *arguments.split(",")


def _value(value: Any) -> str:
    return f"'{value}'" if isinstance(value, str) else str(_simplest(value))


def _reading(feature: str, was: bool) -> str:
    return f"was({feature})" if was else feature


def _sum(total: Sum) -> str:
    parts = [("" if k == 1 else f"{_value(k)} * ") + _reading(name, was) for k, name, was in total.terms]
    if total.constant or not parts:
        parts.append(_value(total.constant))
    return " + ".join(parts).replace("+ -1 * ", "- ").replace("+ -", "- ")


def _written(formula: Formula) -> str:
    match formula:
        case Compare():
            return f"{_reading(formula.feature, formula.was)} {formula.op} {_value(formula.value)}"
        case Missing():
            return f"missing({_reading(formula.feature, formula.was)})"
        case Changed():
            return f"changed({formula.feature})"
        case Relation():
            return f"{_sum(formula.sum)} {formula.op} 0"
    assert isinstance(formula, Helper)
    return formula.name


def _point(point: Point) -> str:
    text = " + ".join(map(_sum, [point.at, *(shift.amount for shift in point.shifts)])).replace("+ -", "- ")
    text += " + the row's gap" if point.gap_of else ""
    return {0: "", 1: "the step above ", -1: "the step below "}[point.step] + text


def _cut(feature: Feature, cut: Cut) -> str:
    """What is true of the values over the cut."""
    if cut == PRESENT:
        return "is known"
    if cut.point.at.terms:
        return f"{'>=' if cut.under else '>'} {_point(cut.point)}"
    edge = cut.point.at.constant
    if feature.categories is not None:
        return f"is after {_value(feature.decode(min(edge, len(feature.categories) - 1)))}"
    number, is_over = shortest_bound(edge)
    return f"{'>=' if is_over else '>'} {_value(number)}"
