"""How sure each group's figures are, and how they stand to those of a reference group."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from c3g.errors import C3GError, did_you_mean

FEWEST_ROWS = 30  # that need an answer, for a group to be judged
FEWEST_COSTS = 10  # with fewer, costs are too skewed for an interval
UPPER = 0.975  # the quantile at the top of an interval


class Estimate(NamedTuple):
    """A figure for each group, and its interval."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray


def with_comparisons(table: pd.DataFrame, deviations: np.ndarray, reference_group: Any) -> pd.DataFrame:
    """`table` has each group's summary, and `deviations` the standard deviation of its costs."""
    asked = (table["rows"] - table["already"]).to_numpy()
    is_reference = _is_reference(table, asked, reference_group)
    with np.errstate(divide="ignore", invalid="ignore"):
        share, cost = _share(table, asked), _mean_cost(table, deviations)
        estimates = {
            "share": share,
            "share_ratio": _ratio(share, is_reference),
            "mean_cost": cost,
            "cost_ratio": _ratio(cost, is_reference),
        }
    columns = dict[str, np.ndarray]()
    for name, (value, low, high) in estimates.items():
        columns |= {name: value, f"{name}_low": low, f"{name}_high": high}
    return table.assign(**columns, reference=is_reference, too_small=asked < FEWEST_ROWS)


def _is_reference(table: pd.DataFrame, asked: np.ndarray, group: Any) -> np.ndarray:
    if group is None:
        return np.arange(len(table)) == (asked.argmax() if len(table) else 0)
    keys, group = table.index.tolist(), tuple(group) if isinstance(group, list) else group
    found = np.array([(key == group) is True for key in keys], bool)
    if not found.any():
        raise C3GError(f"`reference_group` is {group!r}, which is no group.{did_you_mean(group, keys)}")
    return found


def _share(table: pd.DataFrame, asked: np.ndarray) -> Estimate:
    """Wilson's interval. Its top allows for the "unknown" rows to have answers."""
    from scipy.special import ndtri

    def end(share: np.ndarray, sign: int) -> np.ndarray:
        spread = ndtri(UPPER) ** 2 / asked
        half = np.sqrt(spread * share * (1 - share) + spread**2 / 4)
        return ((share + spread / 2 + sign * half) / (1 + spread)).round(12)

    share = table["share"].to_numpy()
    return Estimate(share, end(share, -1), end(table["share_at_most"].to_numpy(), 1))


def _mean_cost(table: pd.DataFrame, deviations: np.ndarray) -> Estimate:
    """Student's interval."""
    from scipy.special import stdtrit

    mean, count = table["mean_cost"].to_numpy(), (table["optimal"] + table["feasible"]).to_numpy()
    half = np.where(count >= FEWEST_COSTS, stdtrit(count - 1, UPPER) * deviations / np.sqrt(count), np.nan)
    return Estimate(mean, np.maximum(mean - half, 0), mean + half)


def _ratio(own: Estimate, is_reference: np.ndarray) -> Estimate:
    """Its interval comes from those of the two figures, by MOVER-R (Donner and Zou, 2012)."""
    other = Estimate(*(part[is_reference] for part in own))
    value = np.where(other.value > 0, own.value / other.value, np.nan)
    has_interval = ~is_reference & ~np.isnan(value + own.high + other.high)
    ends = _least_ratio(own, other), 1 / _least_ratio(other, own)
    return Estimate(value, *(np.where(has_interval, end, np.nan) for end in ends))


def _least_ratio(above: Estimate, below: Estimate) -> np.ndarray:
    product = above.value * below.value
    low, high = above.low * (2 * above.value - above.low), below.high * (2 * below.value - below.high)
    return np.where(low > 0, low / (product + np.sqrt(np.maximum(product**2 - low * high, 0))), 0.0)
