"""What a column of numbers shows about itself: which of its values are codes, and which are round."""

from __future__ import annotations

import math

import numpy as np

FEW_NUMBERS = 20  # a column with no more distinct numbers than this is a count, a grade or a list of codes
MOST_CODES = 4  # at one end of a column
FEWEST_AMOUNTS = 8  # distinct ones, beside which a code can stand out
FEWEST_REPEATS, LEAST_SHARE = 5, 0.001  # of the rows that hold the codes at one end
STEPS_IN_SPREAD, FEWEST_STEPS_IN_SPREAD = 10, 5


def special_codes(numbers: np.ndarray) -> tuple[float, ...]:
    """Whole numbers that recur and stand apart from the amounts, such as -9 for "no record", or 999."""
    values, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    least = max(FEWEST_REPEATS, LEAST_SHARE * counts.sum())

    def are_codes(chosen: np.ndarray) -> bool:
        recur = counts[chosen].sum() >= least and counts[chosen].max() >= FEWEST_REPEATS
        return bool(recur and chosen.sum() <= MOST_CODES and not (values[chosen] % 1).any())

    codes, negative = np.zeros(len(values), bool), values < 0
    amounts = values[~negative]
    if len(amounts) > 1 and are_codes(negative):
        # On a short scale, -1 and -2 may just be its lowest grades.
        gap = amounts[0] - values[negative][-1]
        usual_gap = np.diff(amounts).max() if len(amounts) >= FEWEST_AMOUNTS else np.ptp(amounts)
        if len(amounts) > FEW_NUMBERS or gap > usual_gap:
            codes |= negative
    for count in range(1, min(MOST_CODES, len(amounts) - FEWEST_AMOUNTS) + 1):
        lowest_code, highest_amount = amounts[-count], amounts[-count - 1]
        is_far = lowest_code - highest_amount > highest_amount - amounts[0]
        if is_far and amounts[-1] <= 1.1 * lowest_code and are_codes(values >= lowest_code):
            codes |= values >= lowest_code
    return tuple(values[codes].tolist())


def round_steps(amounts: np.ndarray, finest: float) -> list[float]:
    """Steps that a person would count in, coarsest first: 1, 2 or 5 times a power of ten.

    They are multiples of `finest`, and in scale with the usual spread. A count or a grade has none.
    """
    values, counts = np.unique(amounts, return_counts=True)
    if len(values) <= FEW_NUMBERS:
        return []
    # One value that most rows share, such as 0, says nothing of the others' scale.
    varied = amounts[amounts != values[counts.argmax()]]
    low, median, high = np.quantile(varied, [0.2, 0.5, 0.8]).tolist()
    # People round large numbers more coarsely, even where those differ little.
    ideal = min(max(high - low, abs(median)) / STEPS_IN_SPREAD, (high - low) / FEWEST_STEPS_IN_SPREAD)
    coarsest = ideal * 1.4  # so that the nearest round step comes first
    if coarsest <= finest:
        return []
    powers = range(math.floor(math.log10(coarsest)), math.floor(math.log10(finest)) - 1, -1)
    steps = [float(f"{digit}e{power}") for power in powers for digit in (5, 2, 1)]
    return [step for step in steps if finest < step <= coarsest and is_multiple(step, finest)]


def is_multiple(value: float, step: float) -> bool:
    return math.isclose(value / step, round(value / step), rel_tol=1e-12, abs_tol=1e-9)
