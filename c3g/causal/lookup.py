"""Long disjunctions over categories, evaluated as one table lookup.

`home = work` grounds to one case for each category. Tried in turn, 20,000 cases take a tenth of a second.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import prod

import numpy as np

from c3g.causal.feature import Feature
from c3g.language.formulas import AllOf, AnyOf, Compare, Formula, Helper

FEWEST_CASES = 100


@dataclass(frozen=True, eq=False)
class Lookup:
    columns: tuple[tuple[str, bool], ...]  # each a feature, and whether its old value is meant
    sizes: tuple[int, ...]  # how many categories each has
    keys: np.ndarray  # in order, one for each combination of codes that makes the formula true; then NaN

    def holds(self, codes: Sequence[np.ndarray]) -> np.ndarray:
        """`codes` has an array for each of the columns."""
        keys = np.zeros(len(codes[0]))
        for column, size in zip(codes, self.sizes, strict=True):
            keys = keys * size + np.where((column >= 0) & (column < size), column, np.nan)
        return self.keys[self.keys[:-1].searchsorted(keys)] == keys


def is_long_disjunction(formula: Formula) -> bool:
    return isinstance(formula, AnyOf | Helper) and len(formula.parts) >= FEWEST_CASES


def tabulate(cases: Sequence[Formula], feature_named: Callable[[str], Feature]) -> Lookup | None:
    """None unless each case does nothing but name a category for each of the same columns."""
    named = [_categories_named(case) for case in cases]
    columns = tuple(named[0])
    if not columns or any(each.keys() != named[0].keys() for each in named):
        return None
    features = [feature_named(name) for name, _ in columns]
    sizes = tuple(len(feature.codes) for feature in features)
    if not 0 < prod(sizes) < 2**53:  # a number has no codes
        return None
    keys = np.zeros(len(named))
    for column, feature, size in zip(columns, features, sizes, strict=True):
        keys = keys * size + [feature.codes.get(each[column], np.nan) for each in named]
    return Lookup(columns, sizes, np.append(np.unique(keys[~np.isnan(keys)]), np.nan))


def _categories_named(case: Formula) -> dict[tuple[str, bool], object]:
    """Empty for a case that is no conjunction of equalities on different columns."""
    named: dict[tuple[str, bool], object] = {}
    for test in case.parts if isinstance(case, AllOf) else (case,):
        if not (isinstance(test, Compare) and test.op == "=") or (test.feature, test.was) in named:
            return {}
        named[test.feature, test.was] = test.value
    return named
