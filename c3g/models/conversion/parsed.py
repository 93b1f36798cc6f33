"""What each library's importer finds inside an estimator, still in terms of the estimator's own columns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np

from c3g.errors import C3GError
from c3g.models.curves import Curve, MeanProbability
from c3g.models.pipelines.transforms import DerivedColumn

Link: TypeAlias = Literal["identity", "logistic", "softmax", "exp"] | None

MAX_NODES = 2_000_000
EPSILON = float(np.finfo(float).eps)


class NodeLimitError(C3GError):
    """The model has more than `MAX_NODES`."""


def check_size(nodes: int) -> None:
    if nodes > MAX_NODES:
        raise NodeLimitError(
            f"The model has {nodes:,} tree nodes, and the limit is {MAX_NODES:,}. Fit fewer or shallower "
            "trees, or pass `model.predict` to treat it as a black box."
        )


@dataclass(frozen=True, eq=False)
class Nodes:
    """One tree. A value goes left when it is at most the threshold, or among the node's codes."""

    column: np.ndarray
    threshold: np.ndarray
    missing_left: np.ndarray
    left: np.ndarray  # negative at a leaf
    right: np.ndarray
    value: np.ndarray  # (nodes, outputs)
    codes: Mapping[int, tuple[int, ...]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class ParsedEstimator:
    """Trees, coefficients or both."""

    columns: list[DerivedColumn]  # what the trees or the coefficients read
    intercept: np.ndarray
    link: Link
    trees: Sequence[Nodes] = ()
    coefficients: np.ndarray | None = None  # (columns, outputs)
    noise: float = 0.0
    takes_missing: bool = True
    category_dtypes: Mapping[str, Any] = field(default_factory=dict)  # raw columns that must come as these
    vote: float = 0.0  # as in `Scores`
    curve: Curve | None = None  # likewise; only for trees
    mean: MeanProbability | None = None  # likewise
    decision_scale: float | None = None  # its `decision_function` is the score times this, if that is known
    structure: str = ""  # as in `Model`
    partly_known: frozenset[str] = frozenset()  # as in `Model`
    float32_trees: Sequence[Nodes] = ()  # in place of `trees` for a float32 matrix, if that moves thresholds


def in_output(values: np.ndarray, output: int, outputs: int) -> np.ndarray:
    """The values of a tree that adds to one score only."""
    spread = np.zeros((len(values), outputs))
    spread[:, output] = values
    return spread


def summing_noise(intercept: np.ndarray, trees: Sequence[Nodes], epsilon: float) -> float:
    """Bounds the rounding in adding up the trees in order: half an ulp of each partial sum."""
    low, high, total = intercept.astype(float), intercept.astype(float), np.abs(intercept).astype(float)
    for tree in trees:
        leaves = tree.value[tree.left < 0]
        least, most = leaves.min(axis=0), leaves.max(axis=0)
        low, high = low + least, high + most
        total += np.maximum(-low, high) * ((least != 0) | (most != 0))
    return float(total.max()) * epsilon / 2
