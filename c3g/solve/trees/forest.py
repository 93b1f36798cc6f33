"""Tree ensembles laid out in flat arrays, for the kernel."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from c3g.causal import grid
from c3g.causal.feature import Feature
from c3g.causal.model import codes_passing
from c3g.language.formulas import Compare, Formula, Missing, parts_of
from c3g.models.forms import Scores
from c3g.solve.trees.kernel.nodes import add_scores, narrow_to_steps, state_conditions
from c3g.solve.trees.kernel.records import CONDITION, GRID, NODE, NONE, SPLIT, Forest
from c3g.solve.trees.kernel.workspace import load_kernel


class FlatForest:
    """The trees of some models, one after another. `roots[m]` are the roots of model `m`'s trees."""

    def __init__(self, forms: Sequence[Scores], features: Sequence[Feature]) -> None:
        load_kernel()
        self.forms = forms
        trees = [tree for form in forms for tree in form.trees]
        sizes = np.array([len(tree.split) for tree in trees], dtype=int)
        starts = np.cumsum(sizes) - sizes
        self.roots = np.split(starts, np.cumsum([len(form.trees) for form in forms])[:-1])
        self.largest_tree = int(sizes.max(initial=1))

        nodes = np.zeros(sizes.sum(), NODE)
        conditions = np.zeros(len(nodes), CONDITION)
        nodes["parent"] = nodes["previous"] = conditions["feature"] = NONE
        values = np.zeros((len(nodes), max(len(form.intercept) for form in forms)))
        split_at, first_split = np.empty(len(nodes), int), 0
        for form, roots in zip(forms, self.roots, strict=True):
            for tree, root in zip(form.trees, roots.tolist(), strict=True):
                own, is_leaf = slice(root, root + len(tree.split)), tree.split < 0
                nodes["yes"][own] = np.where(is_leaf, NONE, tree.yes + root)
                nodes["no"][own] = np.where(is_leaf, NONE, tree.no + root)
                split_at[own] = np.where(is_leaf, NONE, tree.split + first_split)
                values[own, : tree.value.shape[1]] = tree.value
            first_split += len(form.splits)

        splits, words = _splits([split for form in forms for split in form.splits], features)
        # Each child of a split on a category gets a set of its own.
        room = 2 * int(splits["words"][split_at[split_at != NONE]].sum())
        code_sets = np.append(np.array(words, np.uint64).view(np.int64), np.zeros(room, np.int64))
        state_conditions(Forest(nodes, conditions, values, code_sets), split_at, splits, len(words))
        self.arrays = Forest(nodes, _shared(nodes, conditions), values, code_sets)
        self._steps = [feature.step for feature in features]
        narrow_to_steps(self.arrays.conditions, _grids(self._steps))

    def on_steps(self, steps: list[float]) -> Forest:
        """The arrays for features with these steps, which are mostly the ones that they were laid out for."""
        if steps == self._steps:
            return self.arrays
        conditions = self.arrays.conditions.copy()
        narrow_to_steps(conditions, _grids(steps))
        return self.arrays._replace(conditions=conditions)

    def scores(self, states: np.ndarray) -> np.ndarray:
        """(states, outputs) for the first model."""
        intercept = self.forms[0].intercept
        scores = np.empty((len(states), len(intercept)))
        scores[:] = intercept
        add_scores(self.arrays, self.roots[0], np.array(states, float, order="C"), scores)
        return scores


def _shared(nodes: np.ndarray, conditions: np.ndarray) -> np.ndarray:
    """The distinct ones among the nodes' own conditions. The nodes are made to point at them."""
    fields = ["feature", "low", "high", "takes_missing", "codes_hash"]
    table = pd.DataFrame({name: conditions[name] for name in fields})
    numbers = table.groupby(fields, sort=False).ngroup().to_numpy()
    nodes["condition"] = numbers
    nodes["previous"] = np.where(nodes["previous"] == NONE, NONE, numbers[nodes["previous"]])
    distinct = np.zeros(numbers.max(initial=0) + 1, CONDITION)
    distinct[numbers] = conditions
    return distinct


def _grids(steps: list[float]) -> np.ndarray:
    return np.array([(step, 10.0 ** grid.decimals(step)) for step in steps], GRID)


def _splits(formulas: Sequence[Formula], features: Sequence[Feature]) -> tuple[np.ndarray, list[int]]:
    """The splits as records, and the words of their sets of codes."""
    positions = {feature.name: position for position, feature in enumerate(features)}
    records, words = [], list[int]()
    for formula in formulas:
        tests = parts_of(formula) or (formula,)
        assert isinstance(tests[0], Compare | Missing)
        position = positions[tests[0].feature]
        feature, comparisons = features[position], [test for test in tests if isinstance(test, Compare)]
        takes_missing = len(comparisons) < len(tests)
        if feature.categories is None:
            threshold = float(comparisons[0].value) if comparisons else np.inf
            records.append((position, threshold, takes_missing, NONE, 0))
            continue
        own = [0] * (len(feature.categories) // 64 + 1)
        for test in comparisons:
            for code in codes_passing(feature, test):
                own[code // 64] |= 1 << code % 64
        records.append((position, np.nan, takes_missing, len(words), len(own)))
        words += own
    return np.array(records, SPLIT), words
