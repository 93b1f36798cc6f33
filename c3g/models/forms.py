"""The neutral forms that every model is imported into. They speak of the user's raw columns."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Protocol

import numpy as np
import pandas as pd

from c3g.causal.dtypes import ColumnTypes
from c3g.language.evaluate import Truth
from c3g.language.formulas import FALSE, TRUE, Formula, Value, reads
from c3g.language.ground import Decision
from c3g.language.logic import all_of, any_of, negated
from c3g.models.curves import Curve, MeanProbability
from c3g.models.rounding_error import RoundingError

OUTPUT_NOISE = 1e-6  # a model may turn its scores into outputs in single precision
NO_LABEL = "(no label)"  # what a rule list without a default gives. An answer aims for it only on request


@dataclass(frozen=True, eq=False)
class DecisionList:
    """The first decision whose body holds gives the label."""

    decisions: tuple[Decision, ...]
    otherwise: Value

    @property
    def features(self) -> list[str]:
        return [feature for feature, _ in reads(decision.body for decision in self.decisions)]

    @property
    def labels(self) -> list[Value]:
        return list(dict.fromkeys([*(decision.label for decision in self.decisions), self.otherwise]))

    def gives(self, wanted: Iterable[bool]) -> Formula:
        """The condition that the label is wanted. There is a flag for each of `labels`."""
        is_wanted = dict(zip(self.labels, wanted, strict=True))
        later: Formula = TRUE if is_wanted[self.otherwise] else FALSE
        for decision in reversed(self.decisions):
            body = decision.body
            later = any_of([body, later]) if is_wanted[decision.label] else all_of([negated(body), later])
        return later

    def decide(self, truth: Truth) -> np.ndarray:
        """Each row's label, as a position in `labels`."""
        position = {label: index for index, label in enumerate(self.labels)}
        decided = np.full(truth.size, position[self.otherwise])
        for decision in reversed(self.decisions):
            decided[truth(decision.body)] = position[decision.label]
        return decided


@dataclass(frozen=True, eq=False)
class Tree:
    """Node 0 is the root, and a parent comes before its children."""

    split: np.ndarray  # for each node, a position in Scores.splits; -1 at a leaf
    yes: np.ndarray  # the child taken when the split holds
    no: np.ndarray
    value: np.ndarray  # (nodes, outputs): what a leaf adds to the scores


@dataclass(frozen=True, eq=False)
class Scores:
    """Trees and linear models: `scores = intercept + the leaves reached + slopes * values`.

    A classifier with one score gives its second class when the score is above 0. With a score for each class,
    it gives the first class whose score is greatest. `link` turns scores into probabilities, or into a
    regressor's prediction, and is None where they have no such reading.
    """

    intercept: np.ndarray  # (outputs,)
    splits: tuple[Formula, ...] = ()  # distinct; each reads one feature, through Compare and Missing
    trees: tuple[Tree, ...] = ()
    slopes: Mapping[str, np.ndarray] = field(default_factory=dict)  # (outputs,); a missing value adds 0
    link: Literal["identity", "logistic", "softmax", "exp"] | None = "identity"
    noise: float = 0.0  # the model's own arithmetic is within this of each exact score
    # For a forest: what a tree's whole vote adds. The model counts whole and half votes without rounding.
    vote: float = 0.0
    ties_to_second: bool = False  # a score of exactly 0 gives the second class, as a threshold may
    # Noise that grows with the values. Binding the model to its features adds it to `noise`.
    rounding: RoundingError | None = None
    # Gives the second class's probability, or the prediction. `link` then only tells the scale of the score.
    curve: Curve | None = None
    # With this, the scores are those of an ensemble's members, and not of classes. Only for trees.
    mean: MeanProbability | None = None
    # Some of the sloped numbers are clipped to a least and a greatest value before they are multiplied.
    limits: Mapping[str, tuple[float, float]] = field(default_factory=dict)

    @property
    def is_ensemble(self) -> bool:
        """Whether it has trees and nothing else."""
        return bool(self.trees) and not self.slopes

    @property
    def features(self) -> list[str]:
        return list(dict.fromkeys([*(feature for feature, _ in reads(self.splits)), *self.slopes]))

    def times(self, matrix: np.ndarray) -> Scores:
        """The form whose scores are these ones' product with an (outputs, new outputs) matrix."""
        gain = float(np.abs(matrix).sum(axis=0).max())
        return replace(
            self,
            intercept=self.intercept @ matrix,
            trees=tuple(replace(tree, value=tree.value @ matrix) for tree in self.trees),
            slopes={feature: slope @ matrix for feature, slope in self.slopes.items()},
            noise=gain * self.noise,
            rounding=self.rounding and self.rounding._replace(scale=gain * self.rounding.scale),
        )

    def clipped(self, feature: str, values: np.ndarray) -> np.ndarray:
        """What the feature's slope multiplies."""
        values = values.clip(*self.limits[feature]) if feature in self.limits else values
        return np.where(np.isnan(values), 0.0, values)

    @cached_property
    def size(self) -> float:
        """The most that the trees can add to a score, or take from it."""
        return sum(float(np.abs(tree.value).max()) for tree in self.trees)


class Predictor(Protocol):
    """The user's own model, asked about a frame of raw columns. It pickles when the model does."""

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        """Labels as the model gives them, or a regressor's predictions."""

    def probabilities(self, frame: pd.DataFrame) -> np.ndarray | None:
        """(rows, classes), or None when the model gives none."""


@dataclass(frozen=True, eq=False)
class Model:
    predictor: Predictor
    form: DecisionList | Scores | None  # None for a black box
    columns: (
        tuple[str, ...] | None
    )  # what the predictor must be given; None when it takes the row as it comes
    classes: tuple[Any, ...] | None  # None for a regressor, and for a function, whose labels are not known
    regressor: bool = False
    # The columns that the model reads as categories, and the values that it knows for each.
    categories: Mapping[str, tuple[Value, ...]] = field(default_factory=dict)
    opaque_because: str = ""  # for a black box: the part that cannot be imported exactly
    types: ColumnTypes = field(default_factory=ColumnTypes)  # the form holds for frames of these types
    widens_to: Mapping[str, np.dtype] = field(default_factory=dict)  # by column; see `Feature.widens_to`
    special_codes: Mapping[str, tuple[float, ...]] = field(default_factory=dict)  # that it knows, by column
    # By column, numbers that it refuses: those above the first of a pair, and up to the second.
    refused: Mapping[str, Sequence[tuple[float, float]]] = field(default_factory=dict)
    partly_known: frozenset[str] = frozenset()  # columns in which the form holds only for the `categories`
    name: str = "model"  # for people to read
    structure: str = ""  # likewise, where a count of the form's trees would mislead
