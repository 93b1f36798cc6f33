"""What the data, the declarations and the model together say about one feature."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from c3g.causal import grid
from c3g.causal.columns import as_numbers, distinct, holds_numbers, reads_as_numbers
from c3g.causal.feature import Cost, Feature
from c3g.errors import C3GError, did_you_mean
from c3g.language.ground import Declaration, Source
from c3g.language.unknown import AMONG_NUMBERS, means_unknown

NO_DOMAIN = Source("neither data nor a declared domain")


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
    if _is_number(feature, evidence):
        return _number(feature, evidence, cost)
    return _category(feature, evidence)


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
    column, bounded = evidence.column, bool(feature.declared("range", "step"))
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
    numbers = np.empty(0) if evidence.column is None else as_numbers(evidence.column)
    numbers = numbers[~np.isnan(numbers)]
    ranges = [d.arguments for d in feature.declared("range")]
    if feature.range[0] > feature.range[1]:
        places = " and ".join(str(d.source) for d in feature.declared("range"))
        raise C3GError(f"The ranges of {feature.name!r} at {places} have no value in common.")
    if evidence.column is not None and numbers.size:
        single = evidence.column.dtype.kind == "f" and evidence.column.dtype.itemsize < 8
        span = float(numbers.min()), float(numbers.max())
        typical = float(np.median(numbers))
        width = _deviation(numbers, typical) if cost == "mad" else span[1] - span[0]
        step = grid.step_shown_by(numbers, 1.2e-7 if single else grid.PRECISION)
        feature = replace(feature, span=span, typical=typical, width=width or 1.0, step=step)
    else:
        written = [*(end for ends in ranges for end in ends), *evidence.constants]
        digits = max(
            (grid.decimals(n) for n in written if not isinstance(n, str) and np.isfinite(n)), default=0
        )
        feature = replace(feature, step=float(f"1e-{digits + 1}") if digits else 1.0)
        if ranges:
            low, high = float(min(ends[0] for ends in ranges)), float(max(ends[1] for ends in ranges))
            feature = replace(feature, typical=(low + high) / 2, width=high - low or 1.0)
        elif feature.actionable:
            feature = feature.without_actions(NO_DOMAIN)
    declared_step = _agreed(feature.declared("step"))
    largest = max(map(abs, feature.known_span or (0.0,)))
    if declared_step and declared_step[0] < min(1, largest * grid.PRECISION):
        source = feature.declared("step")[0].source
        raise C3GError(
            f"The step of {feature.name!r} ({source}) is finer than its numbers can be told apart."
        )
    return replace(
        feature, grain=feature.step, step=float(declared_step[0]) if declared_step else feature.step
    )


def _deviation(numbers: np.ndarray, median: float) -> float:
    return float(np.median(np.abs(numbers - median)) or np.mean(np.abs(numbers - numbers.mean())))


def _category(feature: Feature, evidence: Evidence) -> Feature:
    found = list(evidence.known or ()) if evidence.column is None else _commonest_first(evidence.column)
    order = _agreed(feature.declared("ordered"))
    listed = [v for d in feature.declared("categories", "one_hot") for v in d.arguments]
    unplaced = [v for v in [*found, *listed, *evidence.met] if v not in order] if order else []
    if strays := [value for value in unplaced if not means_unknown(value)]:
        raise C3GError(
            f"Column {feature.name!r} has the value {strays[0]!r}, which its order at "
            f"{feature.declared('ordered')[0].source} leaves out.{did_you_mean(strays[0], order)}"
        )
    named = () if order or found or listed else evidence.constants
    values = [*order, *found, *listed, *(evidence.known or ()), *named]
    if evidence.column is not None:
        as_the_data_has_it = dict(zip(found, found, strict=True))
        values = [as_the_data_has_it.get(value, value) for value in values]
    categories = tuple(dict.fromkeys(value for value in values if not pd.isna(value)))
    newcomers = tuple(value for value in evidence.met if value not in categories)
    usable = set(found or listed) & set(evidence.known or categories)
    seen = tuple(code for code, v in enumerate(categories) if v in usable and not means_unknown(v))
    feature = replace(
        feature, categories=categories + newcomers, newcomers=len(newcomers), levels=len(order), seen=seen
    )
    feature = replace(feature, width=max(len(order) - 1, 1))
    return (
        feature if found or listed or order or not feature.actionable else feature.without_actions(NO_DOMAIN)
    )


def _commonest_first(column: pd.Series) -> list[Any]:
    codes, values = distinct(column)
    counts = np.bincount(codes[codes >= 0], minlength=len(values)).tolist()
    return [values[i] for i in sorted(range(len(values)), key=lambda i: (-counts[i], str(values[i])))]
