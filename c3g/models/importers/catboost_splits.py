"""CatBoost's splits as decision diagrams: on a number, on one category, or on a target statistic.

A statistic is looked up by the hash of a combination of categories and of other splits. A hash cannot be
undone, so the statistic is worked out for every combination of the known categories.
"""

from __future__ import annotations

from collections.abc import Mapping
from math import prod
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from c3g.models.conversion.diagrams import Condition, Diagrams
from c3g.models.pipelines.transforms import Opaque

MAX_COMBINATIONS = 2_000_000
_MULTIPLIER = np.uint64(0x4906BA494954CB65)  # of CatBoost's hash of a combination
_EMPTY_SLOT = 2**64 - 1


class _Element(NamedTuple):
    """One part of a combination. Each of its cases is a set of levels, and adds a number to the hash."""

    column: int
    cases: list[int]
    hashes: np.ndarray  # one short for a category, whose last case is any value that is not known


class _Table(NamedTuple):
    elements: list[_Element]
    counts: np.ndarray  # an axis for each element, and one for what is counted
    denominator: int


class CatBoostSplits:
    """A number's level is how many borders it is above. A category's is its place among its `hashes`."""

    def __init__(self, dump: Mapping[str, Any], hashes: Mapping[int, np.ndarray], diagrams: Diagrams) -> None:
        self._dump, self._hashes, self._diagrams = dump, hashes, diagrams
        info = dump["features_info"]
        numbers, categories = info.get("float_features", []), info.get("categorical_features", [])
        self._numbers = {each["feature_index"]: each["flat_feature_index"] for each in numbers}
        self._categories = {each["feature_index"]: each["flat_feature_index"] for each in categories}
        self.borders = {each["flat_feature_index"]: np.array(each["borders"] or [], "f4") for each in numbers}
        self.missing_is_low = [
            each["flat_feature_index"] for each in numbers if each["nan_value_treatment"] != "AsTrue"
        ]
        self.partly_known: set[int] = set()  # the columns in which the model knows further categories
        self._tables: dict[str, _Table] = {}
        self._conditions: dict[int, Condition] = {}
        # The splits are numbered: borders of numbers, then single categories, then borders of statistics.
        first = sum(map(len, self.borders.values())) + sum(len(each.get("values", ())) for each in categories)
        statistics = [each for each in info.get("ctrs", []) for _ in each["borders"]]
        self._statistics = dict(enumerate(statistics, first))

    def condition(self, split: Mapping[str, Any]) -> Condition:
        number = split["split_index"]
        if number not in self._conditions:
            if split["split_type"] == "OnlineCtr":
                statistic = self._statistics[number]
                table = self._table(statistic)
                elements, holds = table.elements, _values(statistic, table) > np.float32(split["border"])
            else:
                elements, holds = [self._test(split)], np.array([False, True])
            self._conditions[number] = self._diagram(elements, holds)
        return self._conditions[number]

    def _test(self, test: Mapping[str, Any]) -> _Element:
        """That a number is above a border, or that a category is a given one."""
        if "float_feature_index" in test:
            column = self._numbers[test["float_feature_index"]]
            levels = len(self.borders[column]) + 1
            holds = np.arange(levels) > np.searchsorted(self.borders[column], np.float32(test["border"]))
        else:
            column = self._categories[test["cat_feature_index"]]
            holds = np.append(self._hashes[column] == np.int64(test["value"]).astype(np.int32), False)
            if not holds.any():
                self.partly_known.add(column)
        return _Element(column, [_as_bits(~holds), _as_bits(holds)], np.arange(2))

    def _element(self, element: Mapping[str, Any]) -> _Element:
        if element["combination_element"] != "cat_feature_value":
            return self._test(element)
        column = self._categories[element["cat_feature_index"]]
        hashes = self._hashes[column]
        return _Element(column, [1 << level for level in range(len(hashes) + 1)], hashes)

    def _table(self, statistic: Mapping[str, Any]) -> _Table:
        name = statistic["identifier"]
        if name in self._tables:
            return self._tables[name]
        elements, saved = [*map(self._element, statistic["elements"])], self._dump["ctr_data"][name]
        shape = [len(element.cases) for element in elements]
        if prod(shape) > MAX_COMBINATIONS:
            raise Opaque(
                f"CatBoost combines categories in more than {MAX_COMBINATIONS:,} ways. "
                "Fit it with max_ctr_complexity=1"
            )
        combined = np.zeros((), np.uint64)
        for element in elements:  # the arithmetic wraps around, as CatBoost's does
            combined = _MULTIPLIER * np.add.outer(combined, _MULTIPLIER * element.hashes.astype(np.uint64))

        slots = np.array(saved["hash_map"], object).reshape(-1, saved["hash_stride"])
        keys = slots[:, 0].astype(np.uint64)
        is_filled = keys != _EMPTY_SLOT
        found = pd.Index(keys[is_filled]).get_indexer(combined.ravel()).reshape(combined.shape)
        if len(np.unique(found[found >= 0])) < is_filled.sum():
            self.partly_known.update(each.column for each in elements if each.column in self._hashes)
        found = np.pad(found, [(0, more) for more in np.subtract(shape, found.shape)], constant_values=-1)
        counts = np.pad(slots[is_filled, 1:].astype(float), [(0, 1), (0, 0)])  # what is not found counts 0
        self._tables[name] = _Table(elements, counts[found], saved["counter_denominator"])
        return self._tables[name]

    def _diagram(self, elements: list[_Element], holds: np.ndarray) -> Condition:
        """Elements with few cases come first, since only the last has no more than two outcomes."""
        order = np.argsort([len(element.cases) for element in elements], kind="stable")
        return self._by_first([elements[axis] for axis in order], holds.transpose(order))

    def _by_first(self, elements: list[_Element], holds: np.ndarray) -> Condition:
        if holds.all() or not holds.any():
            return bool(holds.all())
        first, *rest = elements
        alike: dict[bytes, list[int]] = {}
        for case, part in enumerate(holds):
            alike.setdefault(part.tobytes(), []).append(case)
        cases = [
            (sum(first.cases[case] for case in same), self._by_first(rest, holds[same[0]]))
            for same in alike.values()
        ]
        return self._diagrams.choice(first.column, cases)


def _values(statistic: Mapping[str, Any], table: _Table) -> np.ndarray:
    """The statistic of each combination, in CatBoost's float32 arithmetic."""
    counts, kind, border = table.counts, statistic["ctr_type"], statistic["target_border_idx"]
    if kind in ("Counter", "FeatureFreq"):
        part, whole = counts[..., 0], np.array(table.denominator)
    elif kind in ("BinarizedTargetMeanValue", "FloatTargetMeanValue"):
        part, whole = counts[..., 0], counts[..., 1]
    elif kind == "Buckets":
        part, whole = counts[..., border], counts.sum(axis=-1)
    else:
        part, whole = counts[..., border + 1 :].sum(axis=-1), counts.sum(axis=-1)
    prior, weight, shift, scale = (
        np.float32(statistic[key]) for key in ("prior_numerator", "prior_denomerator", "shift", "scale")
    )
    return ((part.astype(np.float32) + prior) / (whole.astype(np.float32) + weight) + shift) * scale


def _as_bits(flags: np.ndarray) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")
