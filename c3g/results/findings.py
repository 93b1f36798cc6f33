"""The answers to one call, held in columns."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
import pandas as pd

from c3g.causal.feature import Feature
from c3g.causal.model import CausalModel
from c3g.causal.records import cells_of
from c3g.language.ground import Source
from c3g.models.targets import Target
from c3g.results.also import OtherModel
from c3g.results.blockers import Blockers
from c3g.results.changes import Change, Charge
from c3g.results.principal_reasons import PrincipalReason
from c3g.results.provenance import Provenance
from c3g.results.reasons import Reasons
from c3g.results.regions import Region
from c3g.results.safety import Planning
from c3g.results.steps import Step

BLOCK = 64  # rows are read from the frame in blocks, since pandas reads a block as fast as one row


class Details(Protocol):
    """What takes more solving, for one row at a time."""

    @property
    def black_box(self) -> bool: ...

    @property
    def black_box_note(self) -> str:
        """A sentence that names the cause."""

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

    def also(self, row: int) -> list[OtherModel]: ...

    def changes(self, row: int) -> list[Change]: ...

    def charges(self, row: int) -> list[Charge]: ...

    def exceptions(self, row: int) -> list[Source]: ...

    def steps(self, row: int) -> list[Step]: ...

    def region(self, row: int) -> Region: ...

    def reasons(self, row: int) -> Reasons:
        """For the state that the row's actions lead to."""

    def why(self, row: int) -> Reasons:
        """For the untouched row."""

    def blockers(self, row: int, record: Mapping[str, Any]) -> Blockers: ...


@dataclass(frozen=True, eq=False)
class Findings:
    causal: CausalModel
    features: tuple[Feature, ...]  # with the question's own weights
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
    planning: Planning | None = None  # where the answers are plans
    provenance: Provenance | None = None  # None for an answer within another
    # For plans: those of a state, which has an outcome and misses a target.
    principal_reasons: Callable[[np.ndarray, Any, Target], list[PrincipalReason]] | None = None
    _cells: dict[int, np.ndarray] = field(default_factory=dict)  # the latest block of rows

    @property
    def frame(self) -> pd.DataFrame:
        """The rows of a batch."""
        assert isinstance(self.rows, pd.DataFrame)
        return self.rows

    def record(self, row: int) -> dict[str, Any]:
        if not isinstance(self.rows, pd.DataFrame):
            return dict(self.rows)
        start = row - row % BLOCK
        if (cells := self._cells.get(start)) is None:
            self._cells.clear()
            cells = self._cells[start] = cells_of(self.rows.iloc[start : start + BLOCK])
        return dict(zip(self.rows.columns.tolist(), cells[row - start], strict=True))
