"""How safe a state is from the model's noise: the share of its near neighbours that the model accepts.

A neighbour has each number's rank in the data jittered, and now and then a category drawn afresh. All states
get the same draws, so results repeat.
"""

from __future__ import annotations

import zlib
from typing import NamedTuple

import numpy as np

from c3g.learn.numbers import special_codes
from c3g.models.forms import DecisionList
from c3g.models.targets import Target
from c3g.solve.bound_model import CHUNK, BoundModel
from c3g.solve.memo import memoized

NEIGHBOURS = 200
JITTER = 0.08  # the standard deviation of a rank, as a share of the data
COMMONEST = 0.25  # the most that one value counts for, or it would squeeze all the others together
# A model learns less surely of a rarer category, so it is redrawn with a chance of this / sqrt(its rows).
REDRAWS, MOST_REDRAWN = 1.0, 0.2
FEWEST_ROWS = 50  # with fewer, the data does not tell what is near


class Scale(NamedTuple):
    """A feature's values in the data, in order, and the special codes that are left out of them."""

    values: np.ndarray
    codes: tuple[float, ...]

    def moved(self, own: np.ndarray | float, deviations: np.ndarray | float) -> np.ndarray:
        """The values that are so many standard deviations of the jitter away in rank."""
        values = self.values
        ranks = (values.searchsorted(own) + values.searchsorted(own, "right")) / 2
        places = np.clip(ranks + deviations * JITTER * len(values), 0, len(values) - 1).astype(int)
        beyond_the_data = own - np.clip(own, values[0], values[-1])
        return values[places] + beyond_the_data


class Redraw(NamedTuple):
    """A neighbour whose lot is below the chance for the state's own value takes the value drawn."""

    values: np.ndarray
    chances: np.ndarray  # for each value
    lots: np.ndarray  # for each neighbour
    drawn: np.ndarray


def stability(model: BoundModel, states: np.ndarray, target: Target) -> np.ndarray:
    """For each state, the share of its neighbours that have the target. NaN where that cannot be measured."""
    shares = np.full(len(states), np.nan)
    if not is_measurable(model):
        return shares
    block = CHUNK // NEIGHBOURS
    for start in range(0, len(states), block):
        accepted = model.reaches(neighbours(model, states[start : start + block]), target)
        shares[start : start + block] = accepted.reshape(-1, NEIGHBOURS).mean(axis=1)
    return shares


def is_measurable(model: BoundModel) -> bool:
    return bool(_draws(model) or _redraws(model))


def neighbours(model: BoundModel, states: np.ndarray) -> np.ndarray:
    """`NEIGHBOURS` rows for each state in turn. A missing number or a special code stays as it is."""
    near = np.repeat(states[:, None, :], NEIGHBOURS, axis=1)
    for position, deviations in _draws(model).items():
        scale, own = scales(model)[position], states[:, position]
        known = ~(model.causal.features[position].blank(own) | np.isin(own, scale.codes))
        near[known, :, position] = scale.moved(own[known, None], deviations)
    for position, (values, chances, lots, drawn) in _redraws(model).items():
        own = states[:, position, None]
        chance = np.where(np.isin(own, values), chances[values[:-1].searchsorted(own)], MOST_REDRAWN)
        near[:, :, position] = np.where(lots < chance, drawn, own)
    return near.reshape(-1, states.shape[1])


@memoized
def scales(model: BoundModel) -> dict[int, Scale]:
    """Of the features that have an order, and enough data."""
    found = {}
    for position, (feature, column) in enumerate(zip(model.causal.features, model.sample.T, strict=True)):
        codes = special_codes(column) if feature.categories is None else ()
        values, counts = np.unique(
            column[~(feature.blank(column) | np.isin(column, codes))], return_counts=True
        )
        if counts.sum() >= FEWEST_ROWS and len(values) > 1 and not feature.unordered:
            most = (counts.sum() - counts.max()) * COMMONEST / (1 - COMMONEST)
            counts[counts.argmax()] = min(counts.max(), max(most, np.sort(counts)[-2]))
            found[position] = Scale(np.repeat(values, counts), codes)
    return found


@memoized
def _draws(model: BoundModel) -> dict[int, np.ndarray]:
    """For each feature that is jittered, each neighbour's standard deviations."""
    jittered = set(model.read).intersection(scales(model)).difference(_redraws(model))
    return {position: _random(model, position).normal(size=NEIGHBOURS) for position in jittered}


@memoized
def _redraws(model: BoundModel) -> dict[int, Redraw]:
    """For each category without an order, and each number with two values.

    Rules have none: no margin elsewhere could make up for the category that a rule asks for.
    """
    found = {}
    for position in () if isinstance(model.form, DecisionList) else model.read:
        column = model.sample[:, position]
        column = column[~np.isnan(column)]
        values, counts = np.unique(column, return_counts=True)
        is_category = model.causal.features[position].unordered or len(values) == 2
        if is_category and len(values) > 1 and len(column) >= FEWEST_ROWS:
            random, chances = _random(model, position), np.minimum(REDRAWS / np.sqrt(counts), MOST_REDRAWN)
            lots = (random.permutation(NEIGHBOURS) + 0.5) / NEIGHBOURS
            found[position] = Redraw(values, chances, lots, random.choice(column, NEIGHBOURS))
    return found


def _random(model: BoundModel, position: int) -> np.random.Generator:
    """It goes by the feature's name, so that the order of the columns cannot matter."""
    return np.random.default_rng(zlib.crc32(model.causal.names[position].encode(errors="surrogatepass")))
