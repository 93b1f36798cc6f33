"""A classifier's score for each class, and how far they favour a target."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from c3g.models.forms import Model
from c3g.models.predictors import EstimatorPredictor
from c3g.models.targets import Labels

TINY = 1e-15


def class_scores(model: Model, frame: pd.DataFrame) -> np.ndarray | None:
    """(rows, classes), from the user's own model: its decision function, or its log-probabilities."""
    predictor, classes = model.predictor, model.classes
    if classes is None:
        return None
    scores = predictor.decisions(frame) if isinstance(predictor, EstimatorPredictor) else None
    if scores is not None and scores.ndim == 1:
        scores = np.column_stack([np.zeros(len(scores)), scores])
    if scores is None and (chances := predictor.probabilities(frame)) is not None:
        scores = np.log(np.maximum(chances.astype(float), TINY))
    return scores if scores is not None and scores.shape == (len(frame), len(classes)) else None


def lead(scores: np.ndarray, classes: Any, target: Labels) -> np.ndarray:
    """The best score of a wanted class, less the best of another. NaN where a side has no class."""
    wanted = target.accepts(classes)
    best_wanted, best_other = (scores[:, side].max(axis=1, initial=-np.inf) for side in (wanted, ~wanted))
    ahead = best_wanted - best_other
    return np.where(np.isfinite(ahead), ahead, np.nan)


def logit(chances: Any) -> np.ndarray:
    """Finite at 0 and 1 too."""
    return np.log(np.maximum(chances, TINY)) - np.log(np.maximum(1 - chances, TINY))
