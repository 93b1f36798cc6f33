"""The answers for many rows."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any, overload

import numpy as np
import pandas as pd

from c3g.features.intervention import Intervention
from c3g.features.rows import changed_frame
from c3g.results.changes import all_changes
from c3g.results.explanation import Explanation
from c3g.results.findings import Findings

CHUNK = 100_000


class Explanations(Sequence[Explanation]):
    """A sequence of Explanation, by position. Its Series and DataFrames keep the input's index."""

    def __init__(self, findings: Findings) -> None:
        assert isinstance(findings.rows, pd.DataFrame)
        self._findings, self._rows = findings, findings.rows

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, position: int) -> Explanation: ...
    @overload
    def __getitem__(self, position: slice) -> list[Explanation]: ...
    def __getitem__(self, position: int | slice) -> Explanation | list[Explanation]:
        chosen = range(len(self))[position]
        return (
            [self[row] for row in chosen]
            if isinstance(chosen, range)
            else Explanation(self._findings, chosen)
        )

    @property
    def status(self) -> pd.Series:
        return self._column("status")

    @property
    def cost(self) -> pd.Series:
        return self._column("cost")

    @property
    def lower_bound(self) -> pd.Series:
        return self._column("lower_bound")

    @property
    def states(self) -> pd.DataFrame:
        """A row without an answer keeps its own values."""
        return changed_frame(self._findings.world, self._rows, self._findings.before, self._findings.after)

    @property
    def changes(self) -> pd.DataFrame:
        """One line for each change, under its row's index."""
        rows, table = self._changes
        return table.set_axis(self._rows.index[rows])

    def to_dict(self) -> dict[str, Any]:
        return {"answers": [answer.to_dict() for answer in self]}

    @cached_property
    def _changes(self) -> tuple[np.ndarray, pd.DataFrame]:
        findings = self._findings
        acted = np.flatnonzero(~np.isnan(findings.actions).all(axis=1))
        owners, tables = [], []
        for chunk in np.array_split(acted, len(acted) // CHUNK + 1):
            rows, table = all_changes(
                Intervention(findings.world, findings.before[chunk], findings.actions[chunk])
            )
            owners.append(chunk[rows])
            tables.append(table)
        return np.concatenate(owners), pd.concat(tables, ignore_index=True)

    def _column(self, name: str) -> pd.Series:
        return pd.Series(getattr(self._findings, name), self._rows.index, name=name, copy=True)
