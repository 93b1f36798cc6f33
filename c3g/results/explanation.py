"""The answer for one row."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import pandas as pd

from c3g.features.effects import exceptions
from c3g.features.intervention import Intervention
from c3g.features.rows import as_record, changed_record
from c3g.language.ground import Source
from c3g.results.changes import Change, change_table, changes_of
from c3g.results.findings import Findings
from c3g.results.plain import plain, rounded, spoken

FORMAT = 1  # of `to_dict`


class Explanation:
    """A counterfactual or a semifactual, or the reason why there is none. It prints as sentences."""

    def __init__(self, findings: Findings, row: int) -> None:
        self._findings, self._row = findings, row
        self.status: str = findings.status[row]
        self.found = self.status in ("optimal", "feasible", "already")
        self.cost: float | None = float(findings.cost[row]) if self.found else None
        self.lower_bound = float(findings.lower_bound[row])
        self.outcome: Any = findings.outcome[row]
        self.new_outcome: Any = findings.new_outcome[row]
        self.target = findings.details.target(row)
        self.semifactual = findings.semifactual

    @cached_property
    def original(self) -> pd.Series:
        rows = self._findings.rows
        if isinstance(rows, pd.DataFrame):
            return pd.Series(as_record(rows.iloc[[self._row]]), dtype=object, name=rows.index[self._row])
        return pd.Series(rows, dtype=object)

    @cached_property
    def state(self) -> pd.Series | None:
        """The row after the actions and their effects; None without an answer."""
        if not self.found:
            return None
        findings, row = self._findings, self._row
        record = dict(zip(self.original.index, self.original.to_numpy(), strict=True))
        record = changed_record(findings.world, record, findings.before[row], findings.after[row])
        return pd.Series(record, dtype=object, name=self.original.name)

    @property
    def changes(self) -> pd.DataFrame:
        return change_table(self._changes)

    @cached_property
    def exceptions(self) -> list[Source]:
        """The effects and shifts that the row breaks as it stands."""
        return exceptions(self._findings.world, self._findings.before[self._row])

    def to_dict(self) -> dict[str, Any]:
        names = "status", "cost", "lower_bound", "outcome", "new_outcome", "target", "original", "state"
        named = {name: getattr(self, name) for name in names}
        return plain({"format": FORMAT, **named, "changes": self._changes, "exceptions": self.exceptions})

    @cached_property
    def _changes(self) -> list[Change]:
        if not self.found:
            return []
        findings, row = self._findings, slice(self._row, self._row + 1)
        return changes_of(Intervention(findings.world, findings.before[row], findings.actions[row]))

    def __str__(self) -> str:
        lines = [f"{self.outcome} -> {self.new_outcome}, cost {rounded(self.cost)} ({self.status})"]
        lines += [f"  {c.feature}: {spoken(c.before)} to {spoken(c.after)} ({c.kind})" for c in self._changes]
        return "\n".join(lines)

    __repr__ = __str__

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the whole answer, and neither the model nor the other rows."""
        for name, member in vars(Explanation).items():
            if isinstance(member, cached_property):
                getattr(self, name)
        return {name: value for name, value in vars(self).items() if name != "_findings"}
