"""Restates optbinning's Scorecard as the pipeline that it is: a BinningProcess, then a linear model."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np
import pandas as pd

from c3g.errors import C3GError
from c3g.models.libraries import inherits, library_of


class ScorecardPoints:
    """A scorecard's `score` as a regressor. Scaling and rounding bear on the points, and not on `predict`."""

    def __init__(self, scorecard: Any) -> None:
        self.scorecard = scorecard

    def predict(self, rows: pd.DataFrame) -> np.ndarray:
        return self.scorecard.score(rows)


def as_estimator(model: Any) -> Any:
    """Anything but a scorecard's own `score` stays as it is."""
    owner = getattr(model, "__self__", None)
    is_score = inherits(owner, "optbinning", "Scorecard") and model.__name__ == "score"
    return ScorecardPoints(owner) if is_score and library_of(owner) == "optbinning" else model


def scorecard_steps(model: Any) -> list[Any] | None:
    """Fitted steps that give the same as the model. None if it is no scorecard."""
    card = model.scorecard if isinstance(model, ScorecardPoints) else model
    if not inherits(card, "optbinning", "Scorecard"):
        return None
    if card.estimator_ is None:
        raise C3GError("The Scorecard is not fitted. Call its `fit` first.")
    if card is not model:
        return _points(card)
    return [
        _binning(card, metric_special=card._metric_special, metric_missing=card._metric_missing),
        card.estimator_,
    ]


def _binning(card: Any, **options: Any) -> Any:
    """The card's BinningProcess, whose plain `transform` has these options where a variable has none."""
    process = copy.copy(card.binning_process_)
    own = process.binning_transform_params or {}
    process.binning_transform_params = {name: options | own.get(name, {}) for name in process.variable_names}
    return process


def _points(card: Any) -> list[Any]:
    from sklearn.linear_model import LinearRegression
    from sklearn.preprocessing import OneHotEncoder

    table = card.table()
    names = card.binning_process_.get_support(names=True).tolist()
    points = [table.Points[table.Variable == name].to_numpy(float) for name in names]
    # An unknown category is in bin -1, so it gets the points of the last bin, which is for missing values.
    bins = [list(range(-1, len(own))) for own in points]
    encoder = OneHotEncoder(categories=bins).fit(pd.DataFrame(0, index=[0], columns=names))
    total = LinearRegression()
    total.coef_ = np.concatenate([own[places] for own, places in zip(points, bins, strict=True)])
    total.intercept_ = card.intercept_
    return [
        _binning(card, metric="indices", metric_special="empirical", metric_missing="empirical"),
        encoder,
        total,
    ]
