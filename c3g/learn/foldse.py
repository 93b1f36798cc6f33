"""FOLD-SE as a scikit-learn classifier."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from c3g.causal.frames import in_pandas
from c3g.errors import C3GError
from c3g.learn.fold import learn_rules
from c3g.models.rules.model import RuleModel


class UnfittedError(C3GError, NotFittedError):
    """What both c3g's and scikit-learn's callers expect of a model that has not been fitted."""


class FoldSE(ClassifierMixin, BaseEstimator):
    """Learns a few default rules with exceptions from raw columns: numbers, text and missing values.

    `ratio` is how many wrong rows a rule may cover for each right one, before its exceptions are learned.
    `tail` is the least share of the rows that a rule or exception must get right.
    After `fit`, `rules_` is the `RuleModel`. Columns without names are called x0, x1 and so on.
    """

    def __init__(self, ratio: float = 0.5, tail: float = 0.005) -> None:
        self.ratio = ratio
        self.tail = tail

    def fit(self, X: Any, y: Any) -> Self:
        X = in_pandas(X)
        frame = _as_frame(X)
        labels = np.asarray(y)
        if labels.shape == (len(frame), 1):
            labels = labels[:, 0]
        if labels.dtype.kind == "f" and (np.isinf(labels) | (np.floor(labels) < labels)).any():
            raise C3GError("y is continuous, but FoldSE is a classifier. Cut y into classes first.")
        self.rules_ = RuleModel.from_decisions(learn_rules(frame, labels, self.ratio, self.tail), "FOLD-SE")
        self.classes_ = pd.factorize(labels, sort=True)[1]
        self.n_features_in_ = frame.shape[1]
        self._columns = list(frame.columns)
        if _has_names(X):
            self.feature_names_in_ = np.array(self._columns, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self

    def predict(self, X: Any) -> np.ndarray:
        """A frame with names needs only the columns that the rules read, in any order."""
        if not hasattr(self, "rules_"):
            raise UnfittedError("This FoldSE is not fitted yet. Call fit(X, y) first.")
        X = in_pandas(X)
        frame = _as_frame(X)
        by_name = _has_names(X) and (
            hasattr(self, "feature_names_in_") or set(self._columns) & set(X.columns)
        )
        if not by_name:
            if frame.shape[1] != self.n_features_in_:
                raise C3GError(
                    f"X has {frame.shape[1]} features, but FoldSE is expecting "
                    f"{self.n_features_in_} features as input."
                )
            frame = frame.set_axis(self._columns, axis=1)
        return np.asarray(self.rules_.predict(frame), dtype=self.classes_.dtype)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _has_names(X: Any) -> bool:
    return isinstance(X, pd.DataFrame) and any(isinstance(name, str) for name in X.columns)


def _as_frame(X: Any) -> pd.DataFrame:
    if _has_names(X):
        return X if X.columns.inferred_type == "string" else X.rename(columns=str)
    if issparse(X):
        raise C3GError("X is sparse, but FoldSE needs dense columns. It reads categories without encoding.")
    if not isinstance(X, pd.DataFrame | np.ndarray):
        X = np.asarray(X, dtype=object)
    if np.ndim(X) != 2:
        raise C3GError(
            f"X must be a table of rows and columns, but its shape is {np.shape(X)}. Reshape your data."
        )
    if np.iscomplexobj(X):
        raise C3GError("Complex data not supported: X must hold real numbers or text.")
    return pd.DataFrame(X).infer_objects().set_axis([f"x{index}" for index in range(np.shape(X)[1])], axis=1)
