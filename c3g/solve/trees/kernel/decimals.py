"""The decimal arithmetic of `causal/grid.py` and `language/evaluate.py`, for one number at a time."""

from __future__ import annotations

from math import floor, isfinite, log10

import numpy as np

from c3g.causal.grid import PRECISION
from c3g.solve.trees.kernel.compilation import compiled
from c3g.solve.trees.kernel.records import Record


@compiled
def multiple(count: float, grid: Record) -> float:
    """`grid` is any record with a `step` and its `scale`."""
    return np.rint(count * grid.step * grid.scale) / grid.scale + 0.0


@compiled
def step_above(value: float, grid: Record) -> float:
    count = np.rint(value / grid.step)
    above = multiple(count + (multiple(count, grid) <= value), grid)
    return max(above, np.nextafter(value, np.inf)) if isfinite(value) else value


@compiled
def step_below(value: float, grid: Record) -> float:
    return 0.0 - step_above(-value, grid)


@compiled
def round_up(value: float, grid: Record) -> float:
    return step_above(np.nextafter(value, -np.inf), grid) if isfinite(value) else value


@compiled
def round_down(value: float, grid: Record) -> float:
    return 0.0 - round_up(-value, grid)


@compiled
def round_half_away(value: float, magnitude: float, grid: Record) -> float:
    slack = min(magnitude * PRECISION / grid.step + 5e-10, 0.25)
    return multiple(np.sign(value) * np.floor(abs(value) / grid.step + slack + 0.5), grid)


@compiled
def tidy(value: float, noise: float) -> float:
    if value == np.rint(value) or not isfinite(value):
        return value
    scale = 10.0 ** min(max(-floor(log10(max(noise, 1e-22))), 0), 22)
    return np.rint(value * scale) / scale + 0.0


@compiled
def decimal_sum(first: float, second: float) -> float:
    total = first + second
    if total == np.rint(total) or not isfinite(total):
        return total
    return _without_noise(total, abs(first) + abs(second))


@compiled
def _without_noise(total: float, size: float) -> float:
    error = 2 * np.spacing(size)
    scale = 10.0 ** max(floor(-log10(max(2 * error, 1e-22))), 0)
    rounded = np.rint(total * scale) / scale
    return (rounded if abs(rounded - total) <= error else total) + 0.0
