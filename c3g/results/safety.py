"""How safe plans are, and what they were held to."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

COMMON_SENSE = "common sense"  # what answers call the drafted rules, in place of a file name


class Standard(NamedTuple):
    goal: float  # for survival where there are refits, and else for stability
    refits: int
    is_noisy: bool  # the model was learned, and not written by hand
    has_margin: bool  # there was something to measure a margin by
    has_data: bool  # enough to draft rules from


class Planning(NamedTuple):
    """What plans have beside a counterfactual's parts. A share that was not measured is NaN."""

    standard: Standard
    stability: np.ndarray
    survival: np.ndarray
    room: Callable[[int], dict[str, float]]  # for a row: how far each number may go beyond its goal

    @property
    def safety(self) -> np.ndarray:
        """The shares that the goal is for."""
        return self.survival if self.standard.refits else self.stability
