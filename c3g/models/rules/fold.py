"""The meaning of the rules that FOLD and JRip print, with names and values matched to the real ones."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from c3g.language.formulas import FALSE, Compare, Formula, Missing, Not, Value
from c3g.language.graphs import components
from c3g.language.ground import Decision, Kind
from c3g.language.logic import MAX_DEPTH, all_of, any_of, helper, negated
from c3g.language.terms import closest
from c3g.language.text import Mistake, Text
from c3g.language.unknown import AMONG_NUMBERS
from c3g.models.forms import DecisionList
from c3g.models.rules.fold_reader import NUMBER, FoldLiteral, FoldRule
from c3g.models.rules.text import as_value

Key = tuple[str, Any]


def _key(literal: FoldLiteral) -> Key:
    return literal.name, literal.value if literal.op in ("is", "call") else ...


def folded(text: str) -> str:
    return text.lower().replace(" ", "_")


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.lower())


def as_printed(text: str) -> Value | None:
    """The number or bool that prints as this text."""
    if re.fullmatch(NUMBER, text) and len(text) < 100:
        return int(text) if text.lstrip("+-").isdigit() else float(text)
    return {"true": True, "false": False}.get(text.lower())


def _values(column: Any) -> Any:
    if isinstance(column, Kind):
        return [0.0] if column.categories is None else column.categories  # any number shows the type
    return () if isinstance(column, pd.DataFrame) else column  # a name that appears twice is refused later


class FoldProgram:
    def __init__(self, text: Text, rules: list[FoldRule], otherwise: Value, verbatim: bool = False) -> None:
        """With `verbatim`, the values are known to be printed as they are."""
        self.text = text
        self.otherwise = otherwise
        self.helpers: dict[Key, list[FoldRule]] = {}
        self.decisions: list[FoldRule] = []
        for rule in rules:
            if _is_helper(rule.head):
                self.helpers.setdefault(_key(rule.head), []).append(rule)
            elif self.decisions and rule.head.name != self.decisions[0].head.name:
                raise Mistake(
                    rule.head.at, f"A model has one target, and it is {self.decisions[0].head.name}."
                )
            else:
                self.decisions.append(rule)
        literals = [literal for rule in rules for literal in rule.body or ()]
        self.tests = [literal for literal in literals if _key(literal) not in self.helpers]
        for test in self.tests:
            if _is_helper(test):
                raise Mistake(test.at, f"Unknown predicate {test.name}. Are some rules missing?")
        # FOLD-RM and the first FOLD-R++ print values in lower case, too. Later tools print 'True'.
        printed = [each.value for each in (*literals, *(rule.head for rule in rules)) if each.op == "is"]
        self.folds_values = not verbatim and all(value == folded(value) for value in printed)
        self.order = self._helpers_in_order()

    def _helpers_in_order(self) -> list[Key]:
        needs = {
            key: [_key(each) for rule in rules for each in rule.body or () if _key(each) in self.helpers]
            for key, rules in self.helpers.items()
        }
        depths: dict[Key, int] = {}
        for key, *others in components(needs, needs):
            at = self.helpers[key][0].head.at
            if others or key in needs[key]:
                raise Mistake(at, f"{key[0]} depends on itself through a cycle, which FOLD never prints.")
            depths[key] = 3 + max((depths[needed] for needed in needs[key]), default=5)
            if depths[key] > MAX_DEPTH:
                raise Mistake(at, f"Conditions nest more than {MAX_DEPTH} deep here.")
        return list(depths)

    def form_for(self, columns: Any) -> DecisionList:
        """The rules over these columns: a list of names, or a DataFrame or mapping that has values too."""
        labels = {str(label): label for label in columns}
        with self.text.blamed():
            matched = self._columns(labels)
        has_values = isinstance(columns, pd.DataFrame | Mapping)
        values = {name: _values(columns[labels[name]]) for name in matched.values() if has_values}
        return self.form(matched, values)

    def _columns(self, real: Iterable[str]) -> dict[str, str]:
        """The column that each printed name came from."""
        real = list(dict.fromkeys(real))
        indexes: list[dict[str, list[str]]] = [{}, {}]
        for column in real:
            indexes[0].setdefault(folded(column), []).append(column)
            indexes[1].setdefault(_letters(column), []).append(column)
        found: dict[str, str] = {}
        for test in self.tests:
            name = test.name
            exact = [name] if name in indexes[0].get(folded(name), ()) else []
            matches = indexes[0].get(name) or exact or indexes[1].get(_letters(name), [])
            if len(matches) > 1:
                both = " or ".join(map(repr, matches[:2]))
                raise Mistake(
                    test.at, f"{name} can have come from {both}. Drop or rename one of those columns."
                )
            if not matches:
                close = closest(name, real)
                raise Mistake(
                    test.at, f"No column matches {name}." + f" Did you mean {close!r}?" * bool(close)
                )
            found[name] = matches[0]
        return found

    def form(self, columns: Mapping[str, str], values: Mapping[str, Iterable[Any]]) -> DecisionList:
        """The rules over these columns, whose values are given where they are known."""
        known: dict[Key, Formula] = {}
        seen: dict[str, list[Any]] = {}

        def formula(literal: FoldLiteral) -> Formula:
            column = columns.get(literal.name, literal.name)
            if _key(literal) in known:
                return known[_key(literal)]
            if literal.op == "known":
                return Not(Missing(column))
            if literal.op != "is":
                op: Any = literal.op
                return Compare(column, op, literal.value)
            if column in values and column not in seen:
                seen[column] = pd.Series(values[column]).drop_duplicates().dropna().tolist()
            known[_key(literal)] = self._equals(column, literal.value, seen.get(column))
            return known[_key(literal)]

        def body(rule: FoldRule) -> Formula:
            if rule.body is None:
                return FALSE
            return all_of(formula(each) if each.holds else negated(formula(each)) for each in rule.body)

        for key in self.order:
            known[key] = helper(key[0], map(body, self.helpers[key]))
        decisions = [
            Decision(self._label(rule.head.value), body(rule), rule.source) for rule in self.decisions
        ]
        return DecisionList(tuple(decisions), self.otherwise)

    def _equals(self, column: str, text: str, seen: list[Any] | None) -> Formula:
        """FOLD reads every category from CSV as text, so '3' may be the number 3, and '?' a missing value."""
        printed, is_unknown = as_printed(text), text.lower() in AMONG_NUMBERS
        matches: list[Any] = [text] if printed is None else [text, printed]
        if seen:
            matches = [
                as_value(value, f"A value of {column!r}")
                for value in seen
                if (self._prints_as(value, text) if isinstance(value, str) else value == printed)
            ]
            if not matches and not is_unknown:
                is_text = printed is None or any(isinstance(value, str) for value in seen)
                matches = [text if is_text else printed]
        return any_of([*(Compare(column, "=", value) for value in matches), *[Missing(column)] * is_unknown])

    def _prints_as(self, value: str, text: str) -> bool:
        if self.folds_values:  # FOLD-RM turns every <= in a line into Prolog's =<
            return text in (value, folded(value), folded(value).replace("<=", "=<"))
        return text == value

    def _label(self, value: Value) -> Value:
        """With otherwise=0, the printed '1' is the number 1."""
        if not isinstance(value, str) or isinstance(self.otherwise, str):
            return value
        printed = as_printed(value)
        return value if printed is None else printed


def labels_of(rules: list[FoldRule]) -> set[Value]:
    return {rule.head.value for rule in rules if not _is_helper(rule.head)}


def _is_helper(literal: FoldLiteral) -> bool:
    is_exception = literal.value == "True" and re.fullmatch("ab[0-9]+", literal.name)
    return literal.op == "call" or bool(is_exception)
