"""Imports the rules of a fitted wittgenstein RIPPER or IREP."""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from c3g.errors import C3GError
from c3g.language.formulas import FALSE, AllOf, Compare, Formula, Value, walk
from c3g.language.ground import Decision, Source
from c3g.models.forms import DecisionList, Model
from c3g.models.pipelines.transforms import plain


def import_wittgenstein(model: Any) -> Model:
    """The labels are those of the model's `predict`: True for its `pos_class`, and False for any other."""
    learner = type(model).__name__
    if getattr(model, "ruleset_", None) is None:
        raise C3GError(f"This {learner} is not fitted yet. Call fit first.")
    transformer = getattr(model, "bin_transformer_", None)
    if getattr(transformer, "thresholds_", None):
        raise C3GError(f'This {learner} bins numbers with engine="numpy". Fit it with the default bins.')
    bins = getattr(transformer, "bins_", None) or {}
    rules = model.ruleset_.rules
    bodies = [AllOf(tuple(test for cond in rule.conds for test in _tests(cond, bins))) for rule in rules]
    form = DecisionList(tuple(Decision(True, body, Source(learner)) for body in bodies), False)
    read = [cond.feature for rule in rules for cond in rule.conds]
    # `predict` insists on its selected features, even on those that no rule reads any more.
    own_names = {_name(feature): feature for feature in [*read, *model.selected_features_]}
    predictor = WittgensteinPredictor(model, own_names, frozenset(bins))
    return Model(predictor, form, tuple(own_names), (False, True), categories=_categories(bodies))


def _name(feature: Hashable) -> str:
    """A model that was fitted on an array numbers its columns."""
    return feature if isinstance(feature, str) else f"x{feature}"


def _tests(cond: Any, bins: Mapping[Hashable, list[str]]) -> list[Formula]:
    name = _name(cond.feature)
    value = plain(cond.val)
    if pd.isna(value):
        return [FALSE]
    if not isinstance(value, str | bool | int | float):
        raise C3GError(f"The model compares {name!r} with {value!r}. Fit it on text, numbers and booleans.")
    if cond.feature not in bins:
        return [Compare(name, "=", value)]
    if not isinstance(value, str) or value not in bins[cond.feature]:
        raise C3GError(f"The model tests {name!r} for {value!r}, which is none of its bins. Fit it again.")
    # Every bin is (low, high], and its label, not the quantile behind it, is what `predict` goes by.
    if value.startswith("<"):
        return [Compare(name, "<=", float(value[1:]))]
    if value.startswith(">"):
        return [Compare(name, ">", float(value[1:]))]
    low, high = value.split(" - ")
    return [Compare(name, ">", float(low)), Compare(name, "<=", float(high))]


def _categories(bodies: list[AllOf]) -> dict[str, tuple[Value, ...]]:
    named: dict[str, tuple[Value, ...]] = {}
    for test in walk(bodies):
        if isinstance(test, Compare) and isinstance(test.value, str | bool):
            named[test.feature] = (*named.get(test.feature, ()), test.value)
    return named


@dataclass(frozen=True)
class WittgensteinPredictor:
    """`predict` copies the frame once for each condition, so it is given as small a frame as possible."""

    model: Any
    own_names: Mapping[str, Hashable]
    binned: frozenset[Hashable]

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        if len(frame) == 0:
            return np.zeros(0, bool)
        columns = {own: self._column(frame[name], own) for name, own in self.own_names.items()}
        kind = np.zeros(len(frame), np.int64)
        for column in columns.values():
            codes, distinct = pd.factorize(column, use_na_sentinel=False)
            kind = pd.factorize(kind * len(distinct) + codes)[0]
        first = np.unique(kind, return_index=True)[1]
        # The index is new because `predict` confuses rows that share a label.
        asked = pd.DataFrame({own: column[first] for own, column in columns.items()}, index=range(len(first)))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about a model without rules, which has a plain answer
            return np.array(self.model.predict(asked), dtype=bool)[kind]

    def probabilities(self, frame: pd.DataFrame) -> None:
        return None

    def _column(self, column: pd.Series, own_name: Hashable) -> np.ndarray:
        if own_name not in self.binned:
            return column.to_numpy(dtype=object, na_value=np.nan)
        try:
            return column.to_numpy(dtype=float, na_value=np.nan)
        except (TypeError, ValueError) as error:
            raise C3GError(f"The model needs numbers in the column {column.name!r}: {error}.") from error
