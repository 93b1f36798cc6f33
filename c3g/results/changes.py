"""The changes that an intervention makes, in the user's own values."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from c3g.causal.intervention import Intervention
from c3g.results.wording import Wording


class Change(NamedTuple):
    feature: str
    before: Any
    settled: Any  # where effects left it, and any action started
    after: Any
    kind: str  # "direct" where it was acted on, else "induced"
    cost: float
    rule: str | None  # the effect or shift that moved it


class Charge(NamedTuple):
    amount: float
    rule: str


def ends(change: Change, wording: Wording) -> tuple[str, str]:
    """An action's own new value keeps every digit."""
    feature, before, after = change.feature, change.before, change.after
    end = (
        wording.value(feature, after) if change.kind == "direct" else wording.roughly(feature, after, before)
    )
    return wording.roughly(feature, before, after), end


def charges_of(done: Intervention, row: int = 0) -> list[Charge]:
    """What each rule adds to the cost."""
    totals: dict[str, float] = {}
    for amount, source in done.charges(row):
        totals[str(source)] = totals.get(str(source), 0.0) + amount
    return [Charge(amount, rule) for rule, amount in totals.items() if amount]


def changes_of(done: Intervention, row: int = 0) -> list[Change]:
    changes = []
    for position in np.flatnonzero(done.direct[row] | done.changed[row]).tolist():
        feature, cause = done.causal.features[position], done.causes(position)[row]
        values = [feature.decode(stage[row, position]) for stage in (done.before, done.settled, done.after)]
        kind = "direct" if done.direct[row, position] else "induced"
        cost = float(done.prices[row, position])
        changes.append(
            Change(feature.name, values[0], values[1], values[2], kind, cost, cause and str(cause))
        )
    return changes


def change_table(changes: list[Change]) -> pd.DataFrame:
    table = pd.DataFrame(changes, columns=Change._fields, dtype=object)
    return table.astype({"cost": float})


def all_changes(done: Intervention) -> tuple[np.ndarray, pd.DataFrame]:
    """Every row's changes as one table, and the row that each line belongs to."""
    rows, positions = np.nonzero(done.direct | done.changed)
    columns = {name: np.full(len(rows), None, object) for name in Change._fields}
    for position in np.unique(positions).tolist():
        lines, feature = positions == position, done.causal.features[position]
        chosen = rows[lines]
        columns["feature"][lines] = feature.name
        for name, stage in (("before", done.before), ("settled", done.settled), ("after", done.after)):
            values, kinds = np.unique(stage[chosen, position], return_inverse=True)
            columns[name][lines] = np.fromiter(map(feature.decode, values), dtype=object)[kinds]
        columns["rule"][lines] = [cause and str(cause) for cause in done.causes(position)[chosen]]
    columns["kind"] = np.where(done.direct[rows, positions], "direct", "induced")
    columns["cost"] = done.prices[rows, positions]
    return rows, pd.DataFrame(columns, dtype=object).astype({"cost": float})
