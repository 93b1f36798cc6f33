"""Parses InterpretML's explainable boosting machines. Each term's table of scores becomes a balanced tree."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from c3g.models.conversion.parsed import EPSILON, Link, Nodes, ParsedEstimator, check_size, summing_noise
from c3g.models.importers.boosters import BoosterAdapter, raw_column
from c3g.models.libraries import inherits
from c3g.models.pipelines.tracing import Matrix
from c3g.models.pipelines.transforms import (
    CategoryTable,
    DerivedColumn,
    Opaque,
    check_can_encode,
    plain,
    positions_of,
)

_LINKS: dict[str, Link] = {"identity": "identity", "log": "exp", "logit": "logistic", "mlogit": "softmax"}


class EBMAdapter(BoosterAdapter):
    def __init__(self, model: Any) -> None:
        self.model, self.booster = model, None
        self.classes_ = getattr(model, "classes_", None)
        names = getattr(model, "feature_names_in_", None)
        is_numbered = names is None or list(names) == [f"feature_{i:04}" for i in range(len(names))]
        self.feature_names_in_ = None if is_numbered else names
        self.n_features_in_ = getattr(model, "n_features_in_", 0)

    def category_dtypes(self, columns: list[DerivedColumn], data: pd.DataFrame | None) -> dict[str, Any]:
        return {}

    def parse(self, matrix: Matrix, data: pd.DataFrame | None) -> ParsedEstimator:
        model = self.model
        if not (inherits(model, "interpret", "EBMModel") and model.link_ in _LINKS):
            raise Opaque(f"c3g cannot read InterpretML's {type(model).__name__}")
        columns, trees, axes = list(matrix.columns), [], {}
        for place, levels in enumerate(model.bins_):
            if levels and isinstance(levels[0], dict):
                columns[place] = _coded(columns[place], list(levels[0]), data)
        for features, scores in zip(model.term_features_, model.term_scores_, strict=True):
            for place in features:  # a term of several features may have coarser bins
                levels = model.bins_[place]
                axes[place] = _axis(place, levels[min(len(levels), len(features)) - 1], levels[0])
            trees.append(
                _tree(scores.reshape(*scores.shape[: len(features)], -1), [axes[i] for i in features])
            )
        check_size(sum(len(tree.left) for tree in trees))
        intercept = np.atleast_1d(model.intercept_).astype(float)
        noise = summing_noise(intercept, trees, 4 * EPSILON)
        joint = sum(len(features) > 1 for features in model.term_features_)
        structure = "an additive model" + (f" with {joint:,} interaction{'s' * (joint > 1)}" if joint else "")
        return ParsedEstimator(
            columns,
            intercept,
            _LINKS[model.link_],
            trees,
            noise=noise,
            decision_scale=1.0,
            structure=structure,
        )


@dataclass(frozen=True, eq=False)
class _ByText(CategoryTable):
    """An EBM knows a category by its text, so 1, 1.0, True and "1" are the same to it."""

    def find(self, values: np.ndarray) -> np.ndarray:
        places = {_text(level): place for level, place in self.positions.items()}
        return np.array([places.get(_text(value), -1) for value in values.tolist()], int)


def _text(value: Any) -> str | None:
    if pd.isna(value):
        return None
    if isinstance(value, bool | float | np.floating):
        return str(float(value) + 0.0).removesuffix(".0")
    return str(value)


def _coded(column: DerivedColumn, texts: list[str], data: pd.DataFrame | None) -> DerivedColumn:
    """The column as positions among the texts. After those come a missing value and an unseen one."""
    raw = raw_column(DerivedColumn(column.feature), data)
    check_can_encode(column)
    spelt = {} if raw is None else {_text(value): value for value in map(plain, raw.dropna().unique())}
    holds_text = any(isinstance(value, str) for value in spelt.values())
    levels = [spelt.get(text, text if holds_text else _value(text)) for text in texts]
    return column.then(_ByText(positions_of([*levels, np.nan]), False, np.arange(len(texts) + 2.0)))


def _value(text: str) -> bool | float | str:
    """The number or truth value that is written so, if there is one."""
    for kind in (int, float):
        with suppress(ValueError):
            if str(kind(text)) == text:
                return kind(text)
    return {"False": False, "True": True}.get(text, text)


class _Axis(NamedTuple):
    column: int
    bins: np.ndarray  # positions in a term's table, in the order of the column's values
    tops: np.ndarray  # the greatest value of each. A missing number is above all, even above infinity


def _axis(column: int, bins: Any, finest: Any) -> _Axis:
    """In a term's table, bin 0 is for a missing value and the last is for an unseen category."""
    if isinstance(bins, dict):
        if bins.keys() != finest.keys():
            raise Opaque("its terms know different categories of one column")
        return _Axis(column, np.array([*(bins[text] for text in finest), 0, -1]), np.arange(len(bins) + 2.0))
    tops = np.append(np.nextafter(bins, -np.inf), [np.inf, np.nan])
    return _Axis(column, np.append(np.arange(1, len(bins) + 2), 0), tops)


def _tree(scores: np.ndarray, axes: Sequence[_Axis]) -> Nodes:
    """Splits on the first axis, then under each of those leaves on the second, and so on."""
    stages = []
    for number, axis in enumerate(axes):
        slices = np.moveaxis(scores, number, 0)[axis.bins]
        changes = np.flatnonzero((slices[1:] != slices[:-1]).reshape(len(slices) - 1, -1).any(axis=1))
        scores = np.moveaxis(slices[np.append(changes, -1)], 0, number)
        stages.append((axis.column, axis.tops[changes]))
    check_size(2 * scores[..., 0].size)

    # Each axis adds its inner nodes once for each leaf so far. `slots` point at those leaves.
    inner = scores[..., 0].size - 1
    column, threshold = np.full(2 * inner + 1, -1), np.zeros(2 * inner + 1)
    children = np.full(2 * len(column) + 1, -1)  # left and right of each node; the last points at the root
    slots, start = np.array([-1]), 0
    for place, cuts in stages:
        if not len(cuts):
            continue
        order, links, leaves = _balanced(len(cuts))
        roots = start + len(cuts) * np.arange(len(slots))
        end = start + len(cuts) * len(slots)
        column[start:end], threshold[start:end] = place, np.tile(cuts[order], len(slots))
        children[slots] = roots
        children[2 * start : 2 * end] = (roots[:, None] + links).ravel()
        slots, start = (2 * roots[:, None] + leaves).ravel(), end
    children[slots] = inner + np.arange(inner + 1)
    value = np.vstack([np.zeros((inner, scores.shape[-1])), scores.reshape(inner + 1, -1)])
    return Nodes(column, threshold, np.zeros(len(column), bool), children[:-1:2], children[1::2], value)


def _balanced(cuts: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A search tree over so many cuts: each node's cut, its two children, and each leaf's slot."""
    spans, order, leaves = [(0, cuts)], [], np.zeros(cuts + 1, int)
    links: list[int] = []
    for low, high in spans:  # which grows, breadth first
        middle = (low + high) // 2
        order.append(middle)
        for first, last in (low, middle), (middle + 1, high):
            if first == last:
                leaves[first] = len(links)
            links.append(len(spans))
            if first < last:
                spans.append((first, last))
    return np.array(order), np.array(links), leaves
