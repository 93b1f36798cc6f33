"""The scores, probabilities and predictions that a `Scores` form gives."""

from __future__ import annotations

from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from c3g.language.evaluate import Truth
from c3g.language.formulas import AnyOf, Compare, Formula, Missing, reads
from c3g.models.forms import OUTPUT_NOISE, Scores

_CHUNK = 250_000  # (row, tree) pairs walked at once


class _Sets:
    """One feature's splits that hold when any of their tests does. They share few tests, each made once."""

    def __init__(self, feature: str, splits: dict[int, tuple[Formula, ...]]) -> None:
        self.feature = feature
        self.positions = np.array(list(splits))
        tests: dict[Formula, int] = {}
        members = [[tests.setdefault(part, len(tests)) for part in parts] for parts in splits.values()]
        self.tests = list(tests)
        self.members = np.concatenate(members)
        self.starts = np.cumsum([0, *map(len, members[:-1])])

    def holds(self, truth: Truth) -> np.ndarray:
        """(rows, splits), worked out on one row for each distinct value."""
        codes = pd.factorize(truth.column(self.feature), use_na_sentinel=False)[0]
        rows = np.unique(codes, return_index=True)[1]
        passed = np.array([truth(test)[rows] for test in self.tests])
        return np.logical_or.reduceat(passed[self.members], self.starts).T[codes]


class _Forest:
    """All the trees in shared arrays. A split is `number > cut`, or else a set of a feature's values."""

    def __init__(self, form: Scores) -> None:
        self.inputs: dict[str | Formula, int] = {}  # a feature's name, or a split that is not a plain cut
        listed: dict[str, dict[int, tuple[Formula, ...]]] = {}
        column, cut, missing = [], [], []
        for split in form.splits:
            first, *rest = parts = split.parts if isinstance(split, AnyOf) else (split,)
            if isinstance(first, Compare) and first.op == ">" and rest in ([], [Missing(first.feature)]):
                column.append(self.inputs.setdefault(first.feature, len(self.inputs)))
                cut.append(float(first.value))
                missing.append(bool(rest))
            else:
                column.append(self.inputs.setdefault(split, len(self.inputs)))
                cut.append(0.5)
                missing.append(False)
                listed.setdefault(reads(parts[:1])[0][0], {})[column[-1]] = parts
        self.sets = [_Sets(feature, splits) for feature, splits in listed.items()]
        self.numbers = {read: position for read, position in self.inputs.items() if isinstance(read, str)}
        sizes = [len(tree.split) for tree in form.trees]
        self.roots = np.cumsum([0, *sizes[:-1]])
        offset = np.repeat(self.roots, sizes)
        split_at = np.concatenate([tree.split for tree in form.trees])
        self.inner = split_at >= 0
        self.column, self.cut = np.array([*column, 0])[split_at], np.array([*cut, 0.0])[split_at]
        self.missing = np.array([*missing, False])[split_at]
        self.yes = np.concatenate([tree.yes for tree in form.trees]) + offset
        self.no = np.concatenate([tree.no for tree in form.trees]) + offset
        self.value = np.concatenate([tree.value for tree in form.trees])

    def total(self, table: np.ndarray) -> np.ndarray:
        """The sum of the leaves reached, given a (rows, inputs) table."""
        rows, width = table.shape
        cells = table.ravel()
        node = np.tile(self.roots, rows)
        walking = np.flatnonzero(self.inner[node])
        while len(walking):
            at = node[walking]
            seen = cells[walking // len(self.roots) * width + self.column[at]]
            holds = (seen > self.cut[at]) | (np.isnan(seen) & self.missing[at])
            node[walking] = at = np.where(holds, self.yes[at], self.no[at])
            walking = walking[self.inner[at]]
        return self.value[node].reshape(rows, len(self.roots), -1).sum(axis=1)


_forests: WeakKeyDictionary[Scores, _Forest] = WeakKeyDictionary()


def _numbers(column: np.ndarray) -> np.ndarray:
    return np.where(pd.isna(column), np.nan, column).astype(float) if column.dtype == object else column


def scores(form: Scores, truth: Truth) -> np.ndarray:
    """(rows, outputs)"""
    total = np.tile(form.intercept.astype(float), (truth.size, 1))
    for feature, slope in form.slopes.items():
        total += np.outer(form.clipped(feature, _numbers(truth.column(feature))), slope)
    if form.trees:
        if form not in _forests:
            _forests[form] = _Forest(form)
        forest = _forests[form]
        table = np.empty((truth.size, len(forest.inputs)))
        for feature, position in forest.numbers.items():
            table[:, position] = _numbers(truth.column(feature))
        for sets in forest.sets:
            table[:, sets.positions] = sets.holds(truth)
        step = max(1, _CHUNK // len(form.trees))
        for start in range(0, truth.size, step):
            total[start : start + step] += forest.total(table[start : start + step])
    return total


def predictions(form: Scores, scored: np.ndarray, regressor: bool = False) -> np.ndarray:
    """From `scores`: a regressor's predictions, or each row's class as a position in `Model.classes`.

    Scores within the model's noise of each other are tied, and a tie goes to the first class.
    """
    if regressor and form.curve is not None:
        return form.curve(scored[:, 0])
    if regressor:
        return np.exp(scored[:, 0]) if form.link == "exp" else scored[:, 0]
    if form.mean is not None:
        return (form.mean(scored) > form.mean.threshold).astype(int)
    if scored.shape[1] == 1:
        return (scored[:, 0] > form.noise).astype(int)
    return (scored >= scored.max(axis=1, keepdims=True) - form.noise).argmax(axis=1)


def spread(form: Scores, scored: np.ndarray, noise: float) -> np.ndarray:
    """What becomes of noise in the scores after the form's curves, which magnify it where they are steep."""
    if form.mean is not None:
        return form.mean.spread(scored, noise)
    return np.full(len(scored), noise) if form.curve is None else form.curve.spread(scored[:, 0], noise)


def nearly_tied(form: Scores, scored: np.ndarray, noise: float) -> np.ndarray:
    """From a classifier's `scores`: the rows whose label could change if each score moved by `noise`."""
    if form.mean is not None:
        return np.abs(form.mean(scored) - form.mean.threshold) <= spread(form, scored, noise) + OUTPUT_NOISE
    if scored.shape[1] == 1:
        return np.abs(scored[:, 0]) <= 2 * noise
    return (scored >= scored.max(axis=1, keepdims=True) - 2 * noise).sum(axis=1) > 1


def probabilities(form: Scores, scored: np.ndarray) -> np.ndarray | None:
    """From a classifier's `scores`: (rows, classes), or None where the scores have no such reading."""
    binary = scored.shape[1] == 1
    if form.mean is not None:
        second = form.mean(scored)
        return np.column_stack([1 - second, second])
    if form.curve is not None:
        second = form.curve(scored)
        return np.hstack([1 - second, second])
    if form.link == "identity":
        return np.hstack([0.5 - scored, 0.5 + scored]) if binary else scored
    if form.link is None:
        return None
    if binary:
        scored = np.hstack([np.zeros_like(scored), scored])
    odds = np.exp(scored - scored.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)
