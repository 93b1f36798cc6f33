"""The answers to one call, held in columns."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd

from c3g.features.world import World
from c3g.models.targets import Target


class Details(Protocol):
    """What takes more solving, for one row at a time."""

    def target(self, row: int) -> Target: ...


@dataclass(frozen=True, eq=False)
class Findings:
    world: World
    rows: pd.DataFrame | Mapping[str, Any]  # as the user gave them; a mapping for a single row
    before: np.ndarray  # (rows, features)
    actions: np.ndarray  # NaN where there is no action
    after: np.ndarray  # as `before` for a row without an answer
    status: np.ndarray
    cost: np.ndarray  # NaN without an answer
    lower_bound: np.ndarray
    outcome: np.ndarray  # labels; probabilities or predictions where the target speaks of those
    new_outcome: np.ndarray  # None without an answer
    semifactual: bool
    details: Details
    model_text: str
    rules_text: str
