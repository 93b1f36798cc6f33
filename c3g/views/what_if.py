"""Where given actions lead."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from c3g.language.ground import Source
from c3g.models.targets import Between, Target
from c3g.render.sentences import movement, notes, wanted
from c3g.render.steps import numbered
from c3g.results.blockers import breach
from c3g.results.changes import Change, Charge, change_table
from c3g.results.plain import FORMAT, plain_target
from c3g.results.provenance import Result, as_record
from c3g.results.steps import Step
from c3g.results.wording import indented, rounded


@dataclass(frozen=True, eq=False, repr=False)
class WhatIf(Result):
    """Actions that break a rule lead nowhere: `state`, `new_outcome` and `cost` are then None."""

    original: pd.Series
    outcome: Any
    broken: list[Source]
    exceptions: list[Source]
    target: Target | None = None  # outcomes are in its terms
    state: pd.Series | None = None
    new_outcome: Any = None
    cost: float | None = None
    steps: list[Step] = field(default_factory=list)
    charges: list[Charge] = field(default_factory=list)
    _changes: list[Change] = field(default_factory=list)
    _regressor: bool = False

    @property
    def admissible(self) -> bool:
        return not self.broken

    @property
    def meets_target(self) -> bool | None:
        """None without a target."""
        if self.target is None:
            return None
        return self.admissible and bool(self.target.accepts([self.new_outcome])[0])

    @property
    def changes(self) -> pd.DataFrame:
        return change_table(self._changes)

    def to_dict(self) -> dict[str, Any]:
        public = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        public["target"] = self.target and plain_target(self.target)
        derived = {"admissible": self.admissible, "meets_target": self.meets_target, "changes": self._changes}
        return as_record({"format": FORMAT, **public, **derived}, self.provenance)

    def __str__(self) -> str:
        if self.broken:
            return "\n".join(
                ["Not allowed. It breaks:", *indented(f"- {breach(s, self.wording)}" for s in self.broken)]
            )
        move = movement(self.outcome, self.new_outcome, Between() if self._regressor else self.target)
        headline = f"{move}, cost {rounded(self.cost)}"
        if self.target is not None:
            verb = "meets" if self.meets_target else "misses"
            headline += f" ({verb} the target, {wanted(self.target)})"
        lines = [*numbered(self.steps), *notes(self.charges, self.exceptions)]
        return "\n".join([headline, *indented(lines)])

    __repr__ = __str__
