"""Imports the rules of a fitted wittgenstein RIPPER or IREP."""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from c3g.causal.dtypes import FLOAT64, ColumnTypes
from c3g.errors import C3GError
from c3g.language.formulas import FALSE, AllOf, Compare, Formula
from c3g.language.ground import Decision, Source
from c3g.models.forms import DecisionList, Model
from c3g.models.layout import Layout, check_width
from c3g.models.pipelines.transforms import plain
from c3g.models.rules.columns import last_not_above


def import_wittgenstein(
    model: Any, data: pd.DataFrame | None = None, types: ColumnTypes | None = None
) -> Model:
    """The labels are those of the model's `predict`: True for its `pos_class`, and False for any other."""
    learner = type(model).__name__
    if getattr(model, "ruleset_", None) is None:
        raise C3GError(f"This {learner} is not fitted yet. Call fit first.")
    transformer = getattr(model, "bin_transformer_", None)
    if getattr(transformer, "thresholds_", None):
        raise C3GError(f'This {learner} bins numbers with engine="numpy". Fit it with the default bins.')
    bins = getattr(transformer, "bins_", None) or {}
    names, short_floats = _names(model, data), {} if types is None else types.short_floats
    bodies = []
    for rule in model.ruleset_.rules:
        tests = []
        for cond in rule.conds:
            name = names[cond.feature]
            tests += _tests(cond, name, bins, short_floats.get(name, FLOAT64))
        bodies.append(AllOf(tuple(tests)))
    form = DecisionList(tuple(Decision(True, body, Source(learner)) for body in bodies), False)
    read = [cond.feature for rule in model.ruleset_.rules for cond in rule.conds]
    # `predict` insists on its selected features, even on those that no rule reads any more.
    own_names = {names[feature]: feature for feature in [*read, *model.selected_features_]}
    numbers = frozenset(name for name, own in own_names.items() if own in bins)
    layout = Layout(tuple(own_names), labels=own_names, numbers=numbers)
    return Model(WittgensteinPredictor(model, layout), form, layout.columns, (False, True))


def _names(model: Any, data: pd.DataFrame | None) -> dict[Hashable, str]:
    """A model that was fitted on an array numbers its columns. They are the data's, in order, or x0, x1..."""
    read = [cond.feature for rule in model.ruleset_.rules for cond in rule.conds]
    fitted = list(model.trainset_features_)
    names = {
        own: own if isinstance(own, str) else f"x{own}" for own in [*fitted, *model.selected_features_, *read]
    }
    if data is None or any(isinstance(own, str) or name in data for own, name in names.items()):
        return names
    if all(str(own) in data for own in names):
        return {own: str(own) for own in names}
    check_width(len(fitted), data)
    return dict(zip(sorted(fitted), data.columns, strict=True))


def _tests(cond: Any, name: str, bins: Mapping[Hashable, list[str]], dtype: np.dtype) -> list[Formula]:
    value = plain(cond.val)
    if pd.isna(value):
        return [FALSE]
    if not isinstance(value, str | bool | int | float):
        raise C3GError(f"The model compares {name!r} with {value!r}. Fit it on text, numbers and booleans.")
    if cond.feature not in bins:
        # pandas rounds a Python float to the column's type, but not one of numpy's.
        is_rounded = isinstance(value, float) and dtype != FLOAT64
        never_equal = is_rounded and not (pd.Series([value], dtype=dtype) == cond.val).all()
        return [FALSE if never_equal else Compare(name, "=", value)]
    if not isinstance(value, str) or value not in bins[cond.feature]:
        raise C3GError(f"The model tests {name!r} for {value!r}, which is none of its bins. Fit it again.")
    # Every bin is (low, high], and its label, not the quantile behind it, is what `predict` goes by.
    if value.startswith("<"):
        return [Compare(name, "<=", last_not_above(float(value[1:]), dtype))]
    if value.startswith(">"):
        return [Compare(name, ">", last_not_above(float(value[1:]), dtype))]
    low, high = (last_not_above(float(edge), dtype) for edge in value.split(" - "))
    return [Compare(name, ">", low), Compare(name, "<=", high)]


@dataclass(frozen=True)
class WittgensteinPredictor:
    model: Any
    layout: Layout

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        if len(frame) == 0:
            return np.zeros(0, bool)
        # The index is new because `predict` confuses rows that share a label.
        frame = frame.reset_index(drop=True)
        with warnings.catch_warnings(
            action="ignore"
        ):  # about a model without rules, which has a plain answer
            return np.array(self.layout.call(self.model.predict, frame), dtype=bool)

    def probabilities(self, frame: pd.DataFrame) -> None:
        return None
