"""Infers a Feature from its column of data, its declarations, and how the model and the rules read it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from c3g.causal import grid
from c3g.causal.columns import as_numbers, distinct, holds_numbers, reads_as_numbers
from c3g.causal.feature import Cost, Feature
from c3g.causal.percentiles import knots_of
from c3g.causal.resolution import infer_resolution
from c3g.errors import C3GError, did_you_mean
from c3g.language.ground import Declaration, Source
from c3g.language.unknown import AMONG_NUMBERS, means_unknown

NO_DOMAIN = Source("neither data nor a declared domain")
ORDERED_DTYPE = Source("the column's ordered dtype")


@dataclass(frozen=True)
class Evidence:
    """All that is known of a column before it becomes a Feature."""

    name: str
    column: pd.Series | None = None  # from the data
    declarations: tuple[Declaration, ...] = ()
    constants: tuple[Any, ...] = ()  # what the rules and the model compare it with
    known: tuple[Any, ...] | None = None  # the model's own categories, where it reads the column as such
    glimpsed: tuple[Any, ...] = ()  # without data: values from the rows in hand, to tell its kind
    met: tuple[Any, ...] = ()  # categories that only those rows have


def describe(evidence: Evidence, cost: Cost) -> Feature:
    feature = Feature(evidence.name, evidence.declarations)
    if weight := _agreed(feature.declared("weight")):
        feature = replace(feature, weight=float(weight[0]))
    if order := _order_of_dtype(feature, evidence.column):
        # A level that the model has never met keeps its rank, but no action chooses it.
        known = set(order if evidence.known is None else evidence.known)
        choices = tuple(level for level in order if level in known)
        implied = Declaration("ordered", feature.name, choices, ORDERED_DTYPE)
        return _category(replace(feature, declarations=(*feature.declarations, implied)), evidence, order)
    if _is_number(feature, evidence):
        return _number(feature, evidence, cost)
    return _category(feature, evidence, _agreed(feature.declared("ordered")))


def _order_of_dtype(feature: Feature, column: pd.Series | None) -> tuple[Any, ...]:
    """The levels of an ordered Categorical, unless a declaration says that the column is something else."""
    if column is None or not (isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered):
        return ()
    if feature.declared("ordered", "categorical", "range", "step"):
        return ()
    order = tuple(value for value in column.dtype.categories.tolist() if not means_unknown(value))
    listed = {value for declared in feature.declared("categories") for value in declared.arguments}
    return order if listed <= set(order) else ()


def _agreed(declarations: Sequence[Declaration]) -> tuple[Any, ...]:
    """The arguments of a declaration that can hold only once. A keyword argument overrides the files."""
    declarations = [d for d in declarations if not d.source.line] or declarations
    for other in declarations[1:]:
        if other.arguments != declarations[0].arguments:
            raise C3GError(
                f"{declarations[0].source} and {other.source} disagree on "
                f"{other.kind}({other.feature}, ...). Keep one."
            )
    return declarations[0].arguments if declarations else ()


def _is_number(feature: Feature, evidence: Evidence) -> bool:
    if feature.declared("categories", "ordered", "categorical", "one_hot"):
        return False
    column, bounded = evidence.column, bool(feature.declared("range", "step", "special"))
    if evidence.known is not None:
        return False
    if column is not None and holds_numbers(column):
        return True
    values = list(evidence.glimpsed) if column is None else distinct(column)[1]
    if column is None and bounded:
        return True
    if any(isinstance(constant, str | bool) for constant in evidence.constants):
        return False
    if not values:
        return True
    if not reads_as_numbers(values):
        return False
    if bounded or evidence.constants:
        return True
    if column is not None and isinstance(column.dtype, pd.CategoricalDtype):
        return False
    # Digits held as text are codes, unless blank cells are what made them text.
    return any(means_unknown(value, AMONG_NUMBERS) or not isinstance(value, str) for value in values)


def _number(feature: Feature, evidence: Evidence, cost: Cost) -> Feature:
    ranges = feature.declared("range")
    if feature.range[0] > feature.range[1]:
        places = " and ".join(str(declared.source) for declared in ranges)
        raise C3GError(f"The ranges of {feature.name!r} at {places} have no value in common.")
    ends = [float(end) for declared in ranges for end in declared.arguments]
    numbers = np.empty(0) if evidence.column is None else as_numbers(evidence.column)
    numbers = numbers[~feature.blank(numbers)]

    if evidence.column is not None and numbers.size:
        feature = _measured(feature, numbers, evidence.column.dtype, cost)
        if ends and feature.span[0] == feature.span[1]:  # one value shows no scale, so the range's counts
            step = min(feature.step, _step_written(ends))
            feature = replace(feature, width=max(ends) - min(ends) or 1.0, step=step)
    else:
        feature = replace(feature, step=_step_written([*ends, *evidence.constants]))
        if ends:
            low, high = min(ends), max(ends)
            feature = replace(
                feature, typical=0.0 if feature.is_lever else (low + high) / 2, width=high - low or 1.0
            )
        elif feature.actionable:
            feature = feature.without_actions(NO_DOMAIN)
    return _with_declared_step(replace(feature, grain=feature.step))


def _measured(feature: Feature, numbers: np.ndarray, dtype: Any, cost: Cost) -> Feature:
    low, high, median = float(numbers.min()), float(numbers.max()), float(np.median(numbers))
    width = high - low
    if cost == "mad" and width:
        width = float(np.median(np.abs(numbers - median)) or np.mean(np.abs(numbers - numbers.mean())))
    step, continuous = infer_resolution(numbers, dtype)
    knots = knots_of(numbers) if cost == "percentile" else None
    return replace(
        feature,
        span=(low, high),
        knots=knots,
        typical=median,
        width=width or 1.0,
        step=step,
        continuous=continuous,
    )


def _step_written(constants: Sequence[Any]) -> float:
    """1 where the numbers are all whole, else a tenth of their finest decimal."""
    numbers = [each for each in constants if not isinstance(each, str) and np.isfinite(each)]
    digits = max(map(grid.decimals, numbers), default=0)
    return float(f"1e-{digits + 1}") if digits else 1.0


def _with_declared_step(feature: Feature) -> Feature:
    declared = feature.declared("step")
    if not declared:
        return feature
    (step,) = _agreed(declared)
    largest = max(map(abs, feature.known_span or (0.0,)))
    if step < min(1, largest * grid.PRECISION):
        raise C3GError(
            f"The step of {feature.name!r} ({declared[0].source}) is finer than its numbers can hold, as "
            f"they go up to {largest:g}. Declare a coarser one."
        )
    return replace(feature, step=float(step), continuous=False)


def _category(feature: Feature, evidence: Evidence, order: tuple[Any, ...]) -> Feature:
    found = list(evidence.known or ()) if evidence.column is None else _commonest_first(evidence.column)
    listed = [value for declared in feature.declared("categories", "one_hot") for value in declared.arguments]
    if order:
        _check_order(feature, order, [*found, *listed, *evidence.met])

    has_domain = bool(order or found or listed)
    values = [*order, *found, *listed, *(evidence.known or ()), *(() if has_domain else evidence.constants)]
    if evidence.column is not None:
        as_the_data_has_it = dict(zip(found, found, strict=True))
        values = [as_the_data_has_it.get(value, value) for value in values]
    categories = dict.fromkeys(value for value in values if not pd.isna(value))
    newcomers = tuple(value for value in evidence.met if value not in categories)
    usable = set(found or listed) & set(evidence.known or categories)
    feature = replace(
        feature,
        categories=(*categories, *newcomers),
        newcomers=len(newcomers),
        levels=len(order),
        seen=tuple(code for code, v in enumerate(categories) if v in usable and not means_unknown(v)),
        width=max(len(order) - 1, 1),
    )
    return feature if has_domain or not feature.actionable else feature.without_actions(NO_DOMAIN)


def _check_order(feature: Feature, order: Sequence[Any], values: Sequence[Any]) -> None:
    levels = set(order)
    for value in values:
        if value not in levels and not means_unknown(value):
            raise C3GError(
                f"Column {feature.name!r} has the value {value!r}, which its order "
                f"({feature.declared('ordered')[0].source}) leaves out.{did_you_mean(value, order)}"
            )


def _commonest_first(column: pd.Series) -> list[Any]:
    codes, values = distinct(column)
    counts = np.bincount(codes[codes >= 0], minlength=len(values)).tolist()
    return [values[i] for i in sorted(range(len(values)), key=lambda i: (-counts[i], str(values[i])))]
