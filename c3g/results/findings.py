"""The answers to one call, held in columns."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd

from c3g.features.world import World
from c3g.models.targets import Target
from c3g.results.blockers import Blockers
from c3g.results.reasons import Reasons
from c3g.results.regions import Region
from c3g.results.steps import Step


class Details(Protocol):
    """What takes more solving, for one row at a time."""

    @property
    def black_box(self) -> bool: ...

    @property
    def read(self) -> list[int]:
        """The features that the model reads."""

    @property
    def relevant(self) -> list[int]:
        """The features that can matter to an answer."""

    def target(self, row: int) -> Target: ...

    def rank(self, row: int) -> int:
        """The answer's place among alternatives, from 1."""

    def aim(self, row: int) -> tuple[str, str | None]:
        """What was sought, and the feature to make highest or lowest."""

    def steps(self, row: int) -> list[Step]: ...

    def region(self, row: int) -> Region: ...

    def reasons(self, row: int) -> Reasons:
        """For the state that the row's actions lead to."""

    def why(self, row: int) -> Reasons:
        """For the untouched row."""

    def blockers(self, row: int, record: Mapping[str, Any]) -> Blockers: ...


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
