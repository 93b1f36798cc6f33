"""A frame's columns, read the way a rule model compares them."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from c3g.causal.dtypes import as_decimals, numpy_dtype
from c3g.causal.rounding import with_tests_replaced
from c3g.errors import C3GError, did_you_mean
from c3g.language.formulas import (
    Compare,
    Formula,
    Missing,
    Relation,
    walk,
)
from c3g.language.unknown import AMONG_NUMBERS
from c3g.language.values import write_name
from c3g.models.forms import DecisionList


@dataclass
class Use:
    """How a model reads one column."""

    texts: set[str] = field(default_factory=set)
    as_number: bool = False
    in_order: bool = False
    in_sums: bool = False


def uses_of(form: DecisionList) -> dict[str, Use]:
    uses: dict[str, Use] = {}
    for formula in walk(decision.body for decision in form.decisions):
        match formula:
            case Compare(feature, _, str() as text):
                uses.setdefault(feature, Use()).texts.add(text)
            case Compare(feature, op):
                use = uses.setdefault(feature, Use())
                use.as_number = True
                use.in_order |= op != "="
            case Missing(feature):
                uses.setdefault(feature, Use())
            case Relation(total):
                for term in total.terms:
                    use = uses.setdefault(term.feature, Use())
                    use.as_number = use.in_order = use.in_sums = True
    return uses


def renamed(form: DecisionList, names: dict[str, str]) -> DecisionList:
    """A learner's rules, whose tests each read one column, over other names."""

    def new(test: Formula) -> Formula:
        return replace(test, feature=names[test.feature]) if isinstance(test, Compare | Missing) else test

    return replace(form, decisions=with_tests_replaced(form.decisions, new))


def last_not_above(threshold: float, dtype: np.dtype) -> float:
    """What the threshold of `<=` or `>` acts as, for a learner that widens a short float to compare it."""
    if not abs(threshold) < float(np.finfo(dtype).max):
        return threshold
    nearest = dtype.type(threshold)
    return float(nearest if float(nearest) <= threshold else np.nextafter(nearest, dtype.type(-np.inf)))


def read_columns(frame: pd.DataFrame, uses: dict[str, Use], strict: bool) -> dict[str, np.ndarray]:
    """With `strict`, text that the model cannot read as a number is an error; without, it passes no test."""
    labels: dict[str, list[Any]] = {}
    for label in frame.columns.tolist():
        labels.setdefault(str(label), []).append(label)
    columns = {}
    for name, use in uses.items():
        if name not in labels:
            raise C3GError(
                f"The model reads the column {name!r}, which is missing.{did_you_mean(name, labels)}"
            )
        if len(labels[name]) > 1:
            raise C3GError(f"The model reads the column {name!r}, which appears twice. Drop or rename one.")
        columns[name] = _read(frame[labels[name][0]], name, use, strict)
    return columns


def _read(column: pd.Series, name: str, use: Use, strict: bool) -> np.ndarray:
    if column.dtype.kind in "biuf":
        # A float32 column is compared as pandas compares it. Sums take the decimals that it shows.
        own = numpy_dtype(column.dtype)
        numbers = column.to_numpy(dtype=own if own.kind == "f" else float, na_value=np.nan)
        for text in () if use.as_number else sorted(use.texts):
            if (numbers == _number(text)).any():
                raise C3GError(
                    f"The column {name!r} holds numbers, but the model compares it with the text {text!r}. "
                    "Read the column as text, or write the value without quotes."
                )
        return as_decimals(numbers) if use.in_sums else numbers
    cells = column.to_numpy(dtype=object)
    try:
        codes, distinct = pd.factorize(cells)
    except TypeError as error:
        raise C3GError(f"The column {name!r} must hold single values ({error}). Convert it.") from None
    if not use.as_number:
        return cells
    values = [cell if cell in use.texts else _number(cell) for cell in distinct]
    others = [value for value in values if not isinstance(value, float)]
    for value in others:
        is_stray = strict and use.in_order and value not in use.texts
        if use.in_sums or is_stray or (use.in_order and not isinstance(value, str)):
            raise C3GError(
                f"The model compares the column {name!r} as a number, but it holds {value!r}. "
                f"Correct the value, or declare categories({write_name(name)}, (...)) in the model."
            )
    return np.array([*values, np.nan], dtype=object if others else float)[codes]


def _number(cell: Any) -> Any:
    """The cell as a float if it is one or spells one, else as it is."""
    if isinstance(cell, str):
        spelt = cell.strip().lower()
        if spelt in AMONG_NUMBERS:
            return np.nan
        if spelt in ("true", "false"):
            return float(spelt == "true")
    if isinstance(cell, np.datetime64 | np.timedelta64):
        return cell
    try:
        return float(cell)
    except (TypeError, ValueError, OverflowError):
        return cell
