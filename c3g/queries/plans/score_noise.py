"""How far a refit may move a state's score, judged from the scale of the scores alone.

Stability misses this noise where a model is smooth, as a neural network is, or where a move is long.
"""

from __future__ import annotations

from math import inf
from statistics import NormalDist

import numpy as np

from c3g.models.targets import Target
from c3g.queries.plans.clearance import clearance, peoples_clearance
from c3g.queries.plans.common_sense import has_enough_data
from c3g.queries.plans.stability import NEIGHBOURS
from c3g.solve.bound_model import BoundModel

# The noise's standard deviation has two parts: a share of that of people's scores, and a share of the gap
# that the actions have to close, since a refit may credit them with less.
SHARE_OF_SPREAD, SHARE_OF_GAP = 0.3, 0.2
BLACK_BOX_FACTOR = 1.5
MANY_ROWS = 3000  # beyond these, the noise shrinks with the fourth root of the rows
CERTAIN = 1 - 0.5 / NEIGHBOURS  # as sure as stability can tell


def score_noise(model: BoundModel, rows: np.ndarray, target: Target) -> np.ndarray:
    """For each row, the standard deviation of its answer's score over refits. 0 where nothing tells."""
    if not has_enough_data(model):
        return np.zeros(len(rows))
    spread, gaps = peoples_clearance(model, target).std(), clearance(model, rows, target)
    noise = np.hypot(SHARE_OF_SPREAD * spread, SHARE_OF_GAP * gaps)
    noise *= min(1.0, MANY_ROWS / len(model.sample)) ** 0.25
    if model.form is None:
        noise *= BLACK_BOX_FACTOR
    return np.where(np.isfinite(noise), noise, 0.0)


def least_margin(noise: float, goal: float) -> float:
    """The clearance that outlasts the noise with the chance `goal`."""
    return noise * NormalDist().inv_cdf(min(goal, CERTAIN)) if noise and goal > 0.5 else -inf


def chance_to_outlast(noise: float, margin: float) -> float:
    chance = NormalDist(0, noise).cdf(margin) if noise else 1.0
    return 1.0 if chance >= CERTAIN else chance
