"""What `Explainer.principal_reasons` returns."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import pandas as pd

from c3g.render.principal_reasons import tell_reasons
from c3g.results.plain import FORMAT, plain, plain_target
from c3g.results.principal_reasons import COLUMNS, PrincipalReason, Shortfalls
from c3g.results.provenance import Result, as_record
from c3g.results.wording import Wording, counted, indented

MOST_PRINTED = 10


class PrincipalReasons(Result):
    """What holds one row back, greatest first. A row that is `accepted` has no reasons.

    It holds neither the model nor any other row.
    """

    def __init__(self, shortfalls: Shortfalls, row: int) -> None:
        self.outcome: Any = plain(shortfalls.outcome[row])
        self.target = shortfalls.targets[row]
        self.accepted = bool(shortfalls.accepted[row])
        self._reasons = shortfalls.of_row(row)
        self._text = tell_reasons(Wording.of(shortfalls.causal), self.outcome, self.target, self._reasons)

    def __iter__(self) -> Iterator[PrincipalReason]:
        return iter(self._reasons)

    def __len__(self) -> int:
        return len(self._reasons)

    @property
    def table(self) -> pd.DataFrame:
        """A line for each reason, by rank. `feature` is the one whose values are shown."""
        lines = [{**each._asdict(), **each.facts[0]._asdict()} for each in self]
        ranks = pd.RangeIndex(1, len(lines) + 1, name="rank")
        return pd.DataFrame(lines, ranks, COLUMNS, dtype=object).astype({"weight": float})

    def to_dict(self) -> dict[str, Any]:
        return as_record(
            {
                "format": FORMAT,
                "outcome": self.outcome,
                "target": plain_target(self.target),
                "accepted": self.accepted,
                "principal_reasons": self._reasons,
                "text": self._text,
            },
            self.provenance,
        )

    def __str__(self) -> str:
        return self._text

    __repr__ = __str__


class PrincipalReasonsByRow(Result):
    """The PrincipalReasons of each row of a frame, by position."""

    def __init__(self, shortfalls: Shortfalls, rows: Any) -> None:
        self._shortfalls, self._index = shortfalls, rows.index

    def __len__(self) -> int:
        return len(self._index)

    def __getitem__(self, position: int) -> PrincipalReasons:
        return PrincipalReasons(self._shortfalls, range(len(self))[position]).made(
            self.provenance, self.wording
        )

    def __iter__(self) -> Iterator[PrincipalReasons]:
        return (self[position] for position in range(len(self)))

    @property
    def outcome(self) -> pd.Series:
        return pd.Series(self._shortfalls.outcome, self._index, name="outcome", copy=True)

    @property
    def accepted(self) -> pd.Series:
        return pd.Series(self._shortfalls.accepted, self._index, name="accepted", copy=True)

    @property
    def table(self) -> pd.DataFrame:
        """A line for each reason, under its row's index."""
        return self._table.set_axis(self._index[self._shortfalls.ranking.row])

    def to_dict(self) -> dict[str, Any]:
        return {"answers": [reasons.to_dict() for reasons in self]}

    def __repr__(self) -> str:
        heading = f"Principal reasons for {counted(len(self), 'row')}"
        if accepted := int(self.accepted.sum()):
            heading += f" ({accepted:,} accepted, with none)"
        among = self._table["reason"].value_counts().head(MOST_PRINTED)
        first = self._table.query("rank == 1")["reason"].value_counts()
        lines = [
            f"{self.wording.name(str(reason))}: for {counted(count, 'row')}, "
            f"and the first for {first.get(reason, 0):,}"
            for reason, count in among.items()
        ]
        return "\n".join([heading, *indented(lines)])

    @cached_property
    def _table(self) -> pd.DataFrame:
        return self._shortfalls.table()
