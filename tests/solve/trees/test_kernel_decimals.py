"""The kernel's arithmetic on single numbers against the same on arrays, which defines it."""

import numpy as np
import pytest

from c3g.causal import grid
from c3g.language import evaluate
from c3g.solve.trees.kernel import decimals


def numbers(seed):
    random = np.random.default_rng(seed)
    values = random.normal(size=200) * 10.0 ** random.integers(-3, 17, 200)
    return np.array(
        [round(value, digits) for value, digits in zip(values, random.integers(0, 5, 200), strict=True)]
    )


@pytest.mark.parametrize("step", [1, 0.01, 0.25, 5, 1000])
@pytest.mark.seeds(2)
def test_steps(seed, step, monkeypatch):
    for name, function in vars(decimals).items():  # as plain Python, which spares compiling each for one test
        if hasattr(function, "py_func"):
            monkeypatch.setattr(decimals, name, function.py_func)
    steps = np.rec.array([(step, 10.0 ** grid.decimals(step))], names="step,scale")[0]
    first, second = numbers(seed), numbers(seed + 1000)
    for value, other in zip(first, second, strict=True):
        for name in ("round_up", "round_down", "step_above", "step_below"):
            assert getattr(decimals, name)(value, steps) == getattr(grid, name)(value, step)
        assert decimals.round_half_away(value, abs(other), steps) == grid.round_half_away(
            value, step, abs(other)
        )
        assert decimals.decimal_sum(value, other) == evaluate.decimal_sum(value, other)
        noise = (abs(value) + abs(other)) * evaluate.NOISE
        assert decimals.tidy(value + other, noise) == grid.tidy(value + other, noise)
