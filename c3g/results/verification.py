"""What checking stored records has found."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from c3g.results.wording import counted, indented

# Each check, and what it shows if it passes.
CHECKS = {
    "model": "the model is the same",
    "rules": "the rules are the same",
    "unedited": "the record is unedited",
    "outcome": "the row has the stated outcome",
    "admissible": "the actions keep to the rules and lead to the stated result",
    "valid": "the model accepts the result",
    "cost": "the cost is the same",
    "proof": "a new search confirms the proof",
    "stability": "the plan is as stable",
}
MOST_PRINTED = 10


class Verification:
    """`ok` if no check has failed. `checks` has True or False for each that was made."""

    def __init__(self) -> None:
        self.checks: dict[str, bool] = {}
        self.problems: list[str] = []
        self.unchecked: list[str] = []

    @property
    def ok(self) -> bool:
        return not self.problems

    def __bool__(self) -> bool:
        return self.ok

    def note(self, check: str, *problems: str | None) -> None:
        """Enters a check that was made. None stands for a problem that was not found."""
        found = list(filter(None, problems))
        self.checks[check] = self.checks.get(check, True) and not found
        self.problems += found

    def to_dict(self) -> dict[str, Any]:
        return {
            "ok": self.ok,
            "checks": dict(self.checks),
            "problems": [*self.problems],
            "unchecked": [*self.unchecked],
        }

    def __str__(self) -> str:
        passed = [claim for check, claim in CHECKS.items() if self.checks.get(check)]
        lines = [f"- {problem}" for problem in self.problems]
        lines += [f"Confirmed: {'; '.join(passed)}."] if passed else []
        lines += [f"Not checked: {each}" for each in self.unchecked]
        return "\n".join([f"The record {'holds' if self.ok else 'does not hold'}.", *indented(lines)])

    __repr__ = __str__


class Verifications:
    """The Verification of each record, by position."""

    def __init__(self, each: Sequence[Verification]) -> None:
        self._each = list(each)

    def __len__(self) -> int:
        return len(self._each)

    def __getitem__(self, position: int) -> Verification:
        return self._each[position]

    def __iter__(self) -> Iterator[Verification]:
        return iter(self._each)

    @property
    def ok(self) -> bool:
        return all(self)

    def __bool__(self) -> bool:
        return self.ok

    @property
    def table(self) -> pd.DataFrame:
        """A line for each record. A check that was not made is missing."""
        table = pd.DataFrame([each.checks for each in self], columns=list(CHECKS), dtype="boolean")
        table.insert(0, "ok", pd.Series([each.ok for each in self], dtype=bool))
        return table.assign(
            problems=[" ".join(each.problems) for each in self],
            unchecked=[" ".join(each.unchecked) for each in self],
        )

    def to_dict(self) -> dict[str, Any]:
        return {"ok": self.ok, "records": [each.to_dict() for each in self]}

    def __str__(self) -> str:
        holding = sum(each.ok for each in self)
        problems = Counter(problem for each in self for problem in each.problems)
        unchecked = Counter(what for each in self for what in each.unchecked)
        lines = [f"- {problem} ({counted(n, 'record')})" for problem, n in problems.most_common(MOST_PRINTED)]
        if len(problems) > MOST_PRINTED:
            lines.append(f"- And {counted(len(problems) - MOST_PRINTED, 'other problem')}.")
        lines += [f"Not checked for {counted(n, 'record')}: {what}" for what, n in unchecked.items()]
        verb = "holds" if holding == 1 else "hold"
        return "\n".join([f"{holding:,} of {counted(len(self), 'record')} {verb}.", *indented(lines)])

    __repr__ = __str__
