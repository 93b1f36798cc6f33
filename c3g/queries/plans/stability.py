"""How safe a state is from the model's noise: the share of its near neighbours that the model accepts.

A neighbour has each number's rank in the data jittered. All states get the same draws, so results repeat.
"""

from __future__ import annotations

import zlib

import numpy as np

from c3g.models.targets import Target
from c3g.solve.bound_model import CHUNK, BoundModel
from c3g.solve.memo import memoized

NEIGHBOURS = 200
JITTER = 0.05  # the standard deviation of a rank, as a share of the data
FEWEST_ROWS = 50  # with fewer, the data does not tell what is near


def stability(model: BoundModel, states: np.ndarray, target: Target) -> np.ndarray:
    """For each state, the share of its neighbours that have the target. NaN where that cannot be measured."""
    shares = np.full(len(states), np.nan)
    if not _columns(model):
        return shares
    block = CHUNK // NEIGHBOURS
    for start in range(0, len(states), block):
        accepted = model.reaches(neighbours(model, states[start : start + block]), target)
        shares[start : start + block] = accepted.reshape(-1, NEIGHBOURS).mean(axis=1)
    return shares


def neighbours(model: BoundModel, states: np.ndarray) -> np.ndarray:
    """`NEIGHBOURS` rows for each state in turn. A missing value stays missing."""
    near = np.repeat(states[:, None, :], NEIGHBOURS, axis=1)
    for position, (values, draws) in _columns(model).items():
        known = ~model.causal.features[position].blank(states[:, position])
        own = states[known, position, None]
        ranks = (values.searchsorted(own) + values.searchsorted(own, "right")) / 2
        places = np.clip(ranks + draws * len(values), 0, len(values) - 1).astype(int)
        beyond_the_data = own - np.clip(own, values[0], values[-1])
        near[known, :, position] = values[places] + beyond_the_data
    return near.reshape(-1, states.shape[1])


@memoized
def _columns(model: BoundModel) -> dict[int, tuple[np.ndarray, np.ndarray]]:
    """For each feature that is jittered: the data's values in order, and what is added to a rank."""
    columns = {}
    for position in model.read:
        feature, column = model.causal.features[position], model.sample[:, position]
        values = np.sort(column[~feature.blank(column)])
        if len(values) >= FEWEST_ROWS and not feature.unordered:
            random = np.random.default_rng(zlib.crc32(feature.name.encode(errors="surrogatepass")))
            columns[position] = values, random.normal(0, JITTER, NEIGHBOURS)
    return columns
