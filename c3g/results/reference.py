"""A cohort's changes, set against the rows of a reference class."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from c3g.errors import C3GError
from c3g.features.columns import as_numbers, distinct
from c3g.features.feature import Feature
from c3g.features.plausible import in_class
from c3g.features.world import World


def concordance(world: World, moves: pd.DataFrame, X: pd.DataFrame, y: Any, label: Any) -> float:
    X, members = in_class(X, y, label)
    moves = directed(world, moves)
    medians = {p: median(measured(world.features[p], X)[members]) for p in moves["position"].unique()}
    middle = moves["position"].map(medians).astype(float)
    toward = np.sign(moves["after"] - moves["before"]) == np.sign(middle - moves["before"])
    return float(toward[middle.notna()].mean())


def directed(world: World, moves: pd.DataFrame) -> pd.DataFrame:
    """The changes that go up or down: of numbers and ordered categories, from a value that was known."""
    limits = np.array([-np.inf if f.unordered else f.levels or np.inf for f in world.features])
    return moves[(moves["before"] < limits[moves["position"]]) & (moves["before"] != moves["after"])]


def measured(feature: Feature, X: pd.DataFrame) -> np.ndarray:
    """The column as numbers or ranks."""
    if feature.name not in X.columns:
        raise C3GError(f"`X` lacks the column {feature.name!r}, which the answers change.")
    if feature.categories is None:
        return as_numbers(X[feature.name])
    codes, values = distinct(X[feature.name])
    ranks = np.array([*(feature.codes.get(value, np.nan) for value in values), np.nan])[codes]
    return np.where(feature.blank(ranks), np.nan, ranks)


def median(values: np.ndarray) -> float:
    return float(pd.Series(values).median())
