"""Restates what a model does with a number, for a column of numbers that is held as categories.

A state holds a category's code, on which a slope or a cut means nothing. Tests of equality mean the same
either way.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from c3g.language.evaluate import Truth
from c3g.language.formulas import AnyOf, Compare, Formula, Missing, Value, parts_of
from c3g.models.conversion.linear import chain
from c3g.models.forms import Scores


def by_category(form: Scores, categories: Mapping[str, tuple[Value, ...]]) -> Scores:
    """The same scores on these values and on a missing one, with no slope or cut on their columns."""
    cut = {s: name for s in form.splits if (name := _cut_feature(s)) is not None and name in categories}
    sloped = [name for name in form.slopes if name in categories]
    if not cut and not sloped:
        return form
    numbers = {name: _numbers(categories[name]) for name in [*cut.values(), *sloped]}
    sets: dict[tuple[Formula, ...], Formula] = {}
    positions: dict[Formula, int] = {}

    def restated(split: Formula) -> Formula:
        name = cut[split]
        tests: list[Formula] = [*(Compare(name, "=", value) for value in categories[name]), Missing(name)]
        holds = Truth(len(tests), {name: np.append(numbers[name], np.nan)})(split)
        # A cut that no value passes still reads its column, since a later row may bring one that does.
        parts = tuple(tests[i] for i in np.flatnonzero(holds)) or (Compare(name, "=", np.inf),)
        return sets.setdefault(parts, parts[0] if len(parts) == 1 else AnyOf(parts))

    def placed(splits: list[Formula]) -> np.ndarray:
        """Their positions among the new splits, and last a leaf's."""
        return np.array([*(positions.setdefault(split, len(positions)) for split in splits), -1])

    moved = placed([restated(split) if split in cut else split for split in form.splits])
    trees = [replace(tree, split=moved[tree.split]) for tree in form.trees]
    for name in sloped:
        added = np.outer(form.clipped(name, numbers[name]), form.slopes[name])
        tree = chain(0, list(added), np.zeros(len(form.intercept)))
        moved = placed([Compare(name, "=", value) for value in categories[name]])
        trees.append(replace(tree, split=moved[tree.split]))
    slopes = {name: slope for name, slope in form.slopes.items() if name not in categories}
    return replace(form, splits=tuple(positions), trees=tuple(trees), slopes=slopes)


def _cut_feature(split: Formula) -> str | None:
    """The feature that the split compares by size, if any."""
    tests = parts_of(split) or (split,)
    return next((test.feature for test in tests if isinstance(test, Compare) and test.op != "="), None)


def _numbers(values: tuple[Value, ...]) -> np.ndarray:
    """Text that is no number is missing to the model."""
    return pd.to_numeric(pd.Series(values, dtype=object), errors="coerce").to_numpy(dtype=float)
