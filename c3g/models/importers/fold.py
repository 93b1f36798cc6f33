"""Imports the rules of a fitted FOLD-R++ (`foldrpp`) or FOLD-RM (`foldrm`) learner.

The learners take no frames. Their `load_data` makes rows of floats and text, with "" for an empty cell, and
the predictor makes such rows of a frame.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from c3g.causal.columns import reads_as_numbers
from c3g.causal.dtypes import FLOAT64, ColumnTypes
from c3g.errors import C3GError
from c3g.language.formulas import FALSE, Compare, Formula, Missing, Value
from c3g.language.ground import Decision, Source
from c3g.language.logic import all_of, any_of, helper, negated
from c3g.language.unknown import AMONG_NUMBERS, means_unknown
from c3g.models.forms import NO_LABEL, DecisionList, Model
from c3g.models.layout import Layout
from c3g.models.libraries import inherits
from c3g.models.pipelines.transforms import plain
from c3g.models.rules.columns import last_not_above
from c3g.models.rules.fold import as_printed, folded

Item = tuple[Hashable, str, Any]  # a column's key, an operator and a value


class FittedRule(NamedTuple):
    """Holds when all of its items do, and none of its exceptions."""

    items: tuple[Item, ...]
    exceptions: tuple[FittedRule, ...]


class _Learned(NamedTuple):
    rules: list[tuple[Value, FittedRule]]  # each with its label
    otherwise: Value
    names: dict[Hashable, str]  # of the columns, by the keys that the rules use
    numeric: Sequence[str]
    listed: list[Sequence[str]]  # names that `load_data` gives to a file's columns in their order


def fold_tool(model: Any) -> str:
    """The name of the learner that the model is, or "" if it is neither."""
    if inherits(model, "foldrpp", "Foldrpp"):
        return "FOLD-R++"
    return "FOLD-RM" if inherits(model, "foldrm", "Classifier") else ""


def learner_state(learner: Any) -> str:
    """Changes when the rules do, which FOLD-R++'s `asp` may do in place."""
    return repr(learner.rules or getattr(learner, "flat_rules", None))


def import_fold(learner: Any, data: pd.DataFrame | None, types: ColumnTypes) -> Model:
    """The labels are those of its `predict`, but for FOLD-RM's None, which is `NO_LABEL`."""
    tool = fold_tool(learner)
    is_binary = tool == "FOLD-R++"
    learned = _of_foldrpp(learner) if is_binary else _of_foldrm(learner)
    if data is not None:
        _check_order(tool, learned, data)
    items: dict[Hashable, list[Item]] = {key: [] for key in learned.names}
    for _, rule in learned.rules:
        for item in _items_of(rule):
            items[item[0]].append(item)
    columns = {
        key: _LearnersColumn.of(name, items[key], learned, data) for key, name in learned.names.items()
    }
    columns = {key: each for key, each in columns.items() if items[key] or data is None or each.name in data}

    exceptions: dict[FittedRule, Formula] = {}

    def body(rule: FittedRule) -> Formula:
        for each in rule.exceptions:
            if each not in exceptions:
                own = body(each)
                exceptions[each] = helper(f"ab{len(exceptions) + 1}", [own])
        tests = [columns[key].test(op, value, types) for key, op, value in rule.items]
        return all_of([*tests, *(negated(exceptions[each]) for each in rule.exceptions)])

    decisions = [
        Decision(label, body(rule), Source(tool, line))
        for line, (label, rule) in enumerate(learned.rules, start=1)
    ]
    form = DecisionList(tuple(decisions), learned.otherwise)
    layout = Layout(tuple(column.name for column in columns.values()))
    predictor = FoldPredictor(learner, layout, columns, None if is_binary else len(learned.names))
    model = Model(predictor, form, layout.columns, (False, True) if is_binary else tuple(form.labels))
    for key, column in columns.items():
        if items[key] and column.is_numeric and not reads_as_numbers(column.seen or [0]):
            return replace(model, form=None, opaque_because=f"column {column.name!r} mixes numbers and text")
    return model


def _of_foldrpp(learner: Any) -> _Learned:
    """A rule with neither items nor exceptions never holds."""

    def nested(rules: Any) -> tuple[FittedRule, ...]:
        return tuple(FittedRule(tuple(items), nested(more)) for _, items, more in rules if items or more)

    def flat(head: Any, above: tuple[Any, ...] = ()) -> tuple[FittedRule, ...]:
        """Loaded from a file, it has only the rules that it prints, with their exceptions by name."""
        if head in above:
            raise C3GError("The FOLD-R++ model has a rule that is its own exception. Fit it again.")
        return tuple(
            FittedRule(tuple(map(tuple, items)), sum((flat(each, (*above, head)) for each in more), ()))
            for own, items, more in learner.flat_rules
            if own != -1 and tuple(own) == tuple(head)
        )

    if learner.rules is None and learner.flat_rules is None:
        raise C3GError("The Foldrpp is not fitted. Call its `fit` first.")
    rules = flat(learner.rule_head) if learner.rules is None else nested(learner.rules)
    listed = [learner.str_attrs, learner.num_attrs]
    names: dict[Hashable, str] = {folded(name): name for each in listed for name in each}
    return _Learned([(True, rule) for rule in rules], False, names, learner.num_attrs, listed)


def _of_foldrm(learner: Any) -> _Learned:
    def nested(rule: Any) -> FittedRule:
        return FittedRule(tuple(rule[1]), tuple(map(nested, rule[2])))

    if learner.rules is None:
        raise C3GError("The FOLD-RM Classifier is not fitted. Call its `fit` first.")
    if learner.attrs is None:
        raise C3GError("The FOLD-RM Classifier names no columns. Set its `attrs` to their names, in order.")
    names = [name for name in learner.attrs if name != learner.label]
    rules = [(plain(rule[0][2]), nested(rule)) for rule in learner.rules]
    return _Learned(rules, NO_LABEL, dict(enumerate(names)), learner.numeric or (), [names])


def _items_of(rule: FittedRule) -> Iterator[Item]:
    yield from rule.items
    for exception in rule.exceptions:
        yield from _items_of(exception)


def _check_order(tool: str, learned: _Learned, data: pd.DataFrame) -> None:
    for names in learned.listed:
        listed, found = [name for name in names if name in data], [name for name in data if name in names]
        for own, other in zip(listed, found, strict=False):
            if own != other:
                raise C3GError(
                    f"The {tool} model lists {own!r} before {other!r}, and `data` has them the other "
                    "way round. Its `load_data` names a file's columns in the order of that list, so its "
                    "rules may bear the wrong names. List the columns in the file's order and fit it again, "
                    "or, if they were, put those of `data` in that order."
                )


@dataclass(frozen=True)
class _LearnersColumn:
    """How the cells of a frame's column are given to the learner."""

    name: str
    is_numeric: bool
    blank: str  # what a missing value was in the learner's file
    spellings: dict[Any, str]  # of the numbers and booleans that the rules have as text
    seen: list[Any]  # the data's values, unless its dtype is one of numbers

    @classmethod
    def of(
        cls, name: str, items: list[Item], learned: _Learned, data: pd.DataFrame | None
    ) -> _LearnersColumn:
        texts = [value for _, _, value in items if isinstance(value, str)]
        is_numeric, seen = name in learned.numeric or len(texts) < len(items), []
        if data is not None and name not in data:
            name = next((column for column in data.columns if folded(column) == folded(name)), name)
        if items and data is not None and name in data and data[name].dtype.kind not in "biuf":
            seen = data[name].dropna().drop_duplicates().tolist()
        marks = [t for t in texts if means_unknown(t, AMONG_NUMBERS) and (is_numeric or t not in seen)]
        spellings = {as_printed(text): text for text in texts if as_printed(text) is not None}
        return cls(name, is_numeric, marks[0] if marks else "", spellings, seen)

    def cell(self, value: Any) -> float | str:
        if pd.isna(value):
            return self.blank
        if not self.is_numeric:
            return value if isinstance(value, str) else self.spellings.get(value, str(value))
        try:
            return float(value)
        except ValueError:
            return value

    def test(self, op: str, value: Any, types: ColumnTypes) -> Formula:
        if isinstance(value, str):
            equals = self._equals(value, types)
            return equals if op == "==" else negated(equals)
        if np.isnan(value):
            return FALSE
        threshold = last_not_above(float(value), types.short_floats.get(self.name, FLOAT64))
        return Compare(self.name, ">" if op == ">" else "<=", threshold)

    def _equals(self, text: str, types: ColumnTypes) -> Formula:
        missing = [Missing(self.name)] if text == self.blank else []
        if self.is_numeric:
            return any_of(missing)
        values = [value for value in self.seen if self.cell(value) == text]
        if not values and not missing:
            holds_text = any(isinstance(value, str) for value in self.seen)
            is_known = self.name in types.dtypes
            values = [value for value, own in self.spellings.items() if own == text and not holds_text]
            values += [] if values and is_known else [text]
        return any_of([*(Compare(self.name, "=", value) for value in values), *missing])


@dataclass(frozen=True, eq=False)
class FoldPredictor:
    learner: Any
    layout: Layout
    columns: dict[Hashable, _LearnersColumn]  # by the learner's keys
    width: int | None  # of FOLD-RM's rows, which are lists. FOLD-R++'s are dicts

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        frame = self.layout.select(frame)
        rows: list[Any] = [{} if self.width is None else [""] * self.width for _ in range(len(frame))]
        for key, column in self.columns.items():
            for row, value in zip(rows, frame[column.name].tolist(), strict=True):
                row[key] = column.cell(value)
        labels = [NO_LABEL if label is None else label for label in self.learner.predict(rows)]
        return np.array(labels, bool if self.width is None else object)

    def probabilities(self, frame: pd.DataFrame) -> None:
        return None
