"""The parts of the answer for one row."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, Self, TypeVar

import pandas as pd

from c3g.causal.rows import as_series, changed_record
from c3g.errors import C3GError
from c3g.language.ground import Source
from c3g.results.blockers import Blockers
from c3g.results.changes import Change, Charge, change_table
from c3g.results.findings import Findings
from c3g.results.reasons import Reasons
from c3g.results.regions import Region
from c3g.results.steps import Step
from c3g.results.wording import Wording

Proved = TypeVar("Proved")


class Answer:
    """A plan, a counterfactual or a semifactual, or the reason why there is none.

    `steps`, `region`, `reasons` and `blockers` are worked out when they are first read.
    """

    def __init__(self, findings: Findings, row: int) -> None:
        self._findings, self._row = findings, row
        self.status: str = findings.status[row]
        self.found = self.status in ("optimal", "feasible", "already")
        self.cost: float | None = float(findings.cost[row]) if self.found else None
        self.lower_bound = float(findings.lower_bound[row])
        self.outcome: Any = findings.outcome[row]
        self.new_outcome: Any = findings.new_outcome[row]
        self.target = findings.details.target(row)
        self.aim, self.subject = findings.details.aim(row)
        self.rank = findings.details.rank(row)
        self.also = findings.details.also(row)
        self.provenance = findings.provenance
        self.wording = Wording.of(findings.causal)
        self.semifactual = findings.semifactual
        self.black_box = findings.details.black_box
        self.black_box_note = findings.details.black_box_note
        planning = findings.planning
        self.standard = planning and planning.standard  # what a plan was held to; None for any other answer
        self.stability = None if planning is None else _measured(planning.stability[row])
        self.survival = None if planning is None else _measured(planning.survival[row])

    @cached_property
    def original(self) -> pd.Series:
        rows = self._findings.rows
        name = rows.index[self._row] if isinstance(rows, pd.DataFrame) else None
        return as_series(self._findings.causal, self.record, name)

    @cached_property
    def state(self) -> pd.Series | None:
        """The row after the actions and their effects; None without an answer."""
        return as_series(self._findings.causal, self._new_record, self.original.name) if self.found else None

    @property
    def changes(self) -> pd.DataFrame:
        return change_table(self._changes)

    @cached_property
    def charges(self) -> list[Charge]:
        """The part of the cost that `cost(...)` rules add."""
        charged = self._findings.causal.rules.charges and self.status in ("optimal", "feasible")
        return self._findings.details.charges(self._row) if charged else []

    @cached_property
    def exceptions(self) -> list[Source]:
        """The effects and shifts that the row breaks as it stands."""
        return self._findings.details.exceptions(self._row)

    @cached_property
    def steps(self) -> list[Step]:
        """The actions in an order in which every state on the way is admissible."""
        return self._findings.details.steps(self._row)

    @property
    def region(self) -> Region:
        """For each action, the values that work too, all at once. A black box has none."""
        return _raised(self._region)

    @property
    def known_region(self) -> Region | None:
        """`region`; None for a black box, which a model also becomes by contradicting c3g's reading of it."""
        return None if isinstance(self._region, C3GError) else self._region

    @property
    def reasons(self) -> Reasons:
        """Why `state` has its outcome; without an answer, why the row has. A black box has none."""
        return _raised(self._reasons)

    @cached_property
    def blockers(self) -> Blockers[Self]:
        """What makes the row infeasible, and what lifting it would allow. Empty for any other status.

        For a `Between` or a `Probability` without an answer, `closest` tells how near the row can come.
        """
        if self.found:
            return Blockers()
        return self._findings.details.blockers(self._row, self.record).made(None, self.wording)

    @cached_property
    def record(self) -> dict[str, Any]:
        """`original`, as a dict by column name."""
        return self._findings.record(self._row)

    @cached_property
    def _new_record(self) -> dict[str, Any]:
        findings, row = self._findings, self._row
        return changed_record(findings.causal, self.record, findings.before[row], findings.after[row])

    @cached_property
    def _changes(self) -> list[Change]:
        return self._findings.details.changes(self._row) if self.found else []

    @cached_property
    def room(self) -> dict[str, float]:
        """For each number that a plan moves, the furthest value found to work too; infinite if all do."""
        planning = self._findings.planning
        return planning.room(self._row) if planning and self._changes else {}

    @cached_property
    def _region(self) -> Region | C3GError:
        return self._attempt(self._findings.details.region)

    @cached_property
    def _reasons(self) -> Reasons | C3GError:
        return self._attempt(self._findings.details.reasons)

    def _attempt(self, prove: Callable[[int], Proved]) -> Proved | C3GError:
        """A refusal is kept too, so that an answer says the same once it is pickled."""
        try:
            return prove(self._row)
        except C3GError as refusal:
            return refusal


def _measured(share: float) -> float | None:
    return None if math.isnan(share) else float(share)


def _raised(kept: Proved | C3GError) -> Proved:
    if isinstance(kept, C3GError):
        raise C3GError(*kept.args)
    return kept
