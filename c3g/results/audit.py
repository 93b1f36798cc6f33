"""Whether changing only certain features can change the outcome: for given rows, or for anybody."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from c3g.language.ground import Source
from c3g.results.changes import Change, ends
from c3g.results.provenance import Result, as_record
from c3g.results.wording import COLUMN_NAMES, Wording, listed, rounded

# changes    a change that the rules allow gives another outcome
# forbidden  no such change does, but the model would give another outcome for one that the rules forbid
# safe       proved: no change does, whether the rules allow it or not
# unknown    neither found nor ruled out
FLAGS = {"changes": True, "forbidden": False, "safe": False, "unknown": None}
SHOWN = 3


class Witness(NamedTuple):
    """A change to the audited features, with its effects, that changes the outcome."""

    changes: tuple[Change, ...]
    outcome: Any
    new_outcome: Any
    forbidden_by: tuple[Source, ...] = ()

    def __str__(self) -> str:
        return self.told(COLUMN_NAMES)

    def told(self, wording: Wording) -> str:
        said = []
        for change in sorted(self.changes, key=lambda change: change.kind):
            (start, end), verb = ends(change, wording), " follows" * (change.kind == "induced")
            said.append(f"{wording.name(change.feature)}{verb} from {start} to {end}")
        text = f"{', '.join(said)}: {rounded(self.outcome)} -> {rounded(self.new_outcome)}"
        rules = ", ".join(map(str, self.forbidden_by))
        return f"{text} (forbidden by {rules})" if rules else text


@dataclass(frozen=True, eq=False, repr=False)
class RowAudit(Result):
    """For each row, whether changing only `features` can change its outcome."""

    features: tuple[str, ...]
    _index: pd.Index
    _status: np.ndarray
    _witnesses: dict[int, Witness]  # by the row's position

    @cached_property
    def status(self) -> pd.Series:
        """One of "changes", "forbidden" (only by a change that the rules forbid), "safe" and "unknown"."""
        return pd.Series(self._status, self._index, name="status")

    @cached_property
    def flags(self) -> pd.Series:
        """Whether a change that the rules allow changes the outcome; missing where that is unknown."""
        return pd.Series([FLAGS[each] for each in self._status], self._index, "boolean", "changes")

    @property
    def share(self) -> float:
        """Of all the rows, those that are flagged. Unknown rows could only add to it."""
        return float(np.mean(self._status == "changes")) if len(self._status) else 0.0

    @cached_property
    def witnesses(self) -> pd.DataFrame:
        """A line for each value that differs in a witness, under its row's index."""
        rows, lines = [], []
        for row, witness in sorted(self._witnesses.items()):
            rules = ", ".join(map(str, witness.forbidden_by)) or None
            for c in witness.changes:
                rows.append(row)
                lines.append((c.feature, c.before, c.after, c.kind, *witness[1:3], self._status[row], rules))
        columns = ["feature", "before", "after", "kind", "outcome", "new_outcome", "status", "forbidden_by"]
        return pd.DataFrame(lines, self._index[rows], columns, dtype=object)

    def to_dict(self) -> dict[str, Any]:
        rows = [
            {"index": label, "status": status, "witness": self._witnesses.get(row)}
            for row, (label, status) in enumerate(zip(self._index, self._status, strict=True))
        ]
        return as_record({"features": self.features, "share": self.share, "rows": rows}, self.provenance)

    def __str__(self) -> str:
        counts, size = Counter(self._status.tolist()), len(self._status)
        lines = [
            f"Changing only {listed(map(self.wording.name, self.features))} changes the outcome for "
            f"{'at least ' if counts['unknown'] else ''}{counts['changes']:,} of {size:,} rows "
            f"({self.share:.1%}).",
            *self._examples("changes"),
        ]
        if counts["forbidden"]:
            lines.append(
                f"For {counts['forbidden']:,} more, the model would decide otherwise, "
                "but the rules forbid the change."
            )
            lines += self._examples("forbidden")
        if counts["safe"]:
            lines.append(f"For {counts['safe']:,}, it is proved that no such change alters the outcome.")
        if counts["unknown"]:
            lines.append(f"For {counts['unknown']:,}, the search ended with neither a change nor a proof.")
        return "\n".join(lines)

    __repr__ = __str__

    def _examples(self, status: str) -> list[str]:
        rows = np.flatnonzero(self._status == status)[:SHOWN].tolist()
        return [f"  Row {self._index[row]}: {self._witnesses[row].told(self.wording)}." for row in rows]


@dataclass(frozen=True, eq=False, repr=False)
class ModelAudit(Result):
    """Whether changing only `features` can change anybody's outcome. `status` is as for a row."""

    features: tuple[str, ...]
    status: str
    witness: Witness | None = None
    original: pd.Series | None = None  # the witness, in the columns that the model or the rules read
    state: pd.Series | None = None  # the same person after the change

    @property
    def flag(self) -> bool | None:
        return FLAGS[self.status]

    def to_dict(self) -> dict[str, Any]:
        return as_record(vars(self), self.provenance)

    def __str__(self) -> str:
        subject = f"Changing only {listed(map(self.wording.name, self.features))}"
        if self.status == "safe":
            return (
                f"{subject} never changes the outcome. This is proved for everybody who meets the rules, "
                "lies within the data or the declared ranges, and has no missing value."
            )
        if self.witness is None or self.original is None:
            return f"{subject} may or may not change the outcome: there is neither a witness nor a proof."
        verdict = {
            "changes": "can change the outcome.",
            "forbidden": "can change the model's outcome, but only in ways that the rules forbid.",
        }
        moved = {change.feature for change in self.witness.changes}
        rest = ", ".join(
            f"{self.wording.name(str(name))} {self.wording.value(str(name), v)}"
            for name, v in self.original.items()
            if name not in moved
        )
        lines = [f"{subject} {verdict[self.status]}", f"  {self.witness.told(self.wording)}."]
        return "\n".join([*lines, f"  This is for a person with {rest}."] if rest else lines)

    __repr__ = __str__
