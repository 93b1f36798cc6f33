"""Figures about many answers at once. Everything goes by position, so an index may repeat its labels."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from c3g.causal.intervention import Intervention
from c3g.causal.plausible import aligned
from c3g.errors import C3GError, did_you_mean
from c3g.results.changes import all_changes
from c3g.results.findings import Findings
from c3g.results.groups import with_comparisons

STATUSES = ("already", "optimal", "feasible", "infeasible", "unknown")
CELLS_AT_ONCE = 2_000_000


def interventions(findings: Findings) -> Iterator[tuple[np.ndarray, Intervention]]:
    """The rows that have actions, a part at a time. There is always one part, which may be empty."""
    acted = np.flatnonzero(~np.isnan(findings.actions).all(axis=1))
    for part in np.array_split(acted, len(acted) * len(findings.causal.names) // CELLS_AT_ONCE + 1):
        yield (
            part,
            Intervention(findings.causal, findings.before[part], findings.actions[part], findings.features),
        )


def moves_of(findings: Findings) -> pd.DataFrame:
    """Every change, in the floats of a state. `start` is where an action, or else an effect, set out."""
    parts = []
    for part, done in interventions(findings):
        cells = rows, positions = np.nonzero(done.direct | done.changed)
        direct, before = done.direct[cells], done.before[cells]
        columns = {"row": part[rows], "position": positions, "direct": direct, "before": before}
        start = np.where(direct, done.settled[cells], before)
        parts.append(
            pd.DataFrame(columns).assign(start=start, after=done.after[cells], cost=done.prices[cells])
        )
    return pd.concat(parts, ignore_index=True)


def changes_by_row(findings: Findings) -> tuple[np.ndarray, pd.DataFrame]:
    """Every change in the user's own values, and the row that each line belongs to."""
    owners, tables = [], []
    for part, done in interventions(findings):
        rows, table = all_changes(done)
        owners.append(part[rows])
        tables.append(table)
    return np.concatenate(owners), pd.concat(tables, ignore_index=True)


def answered(findings: Findings) -> np.ndarray:
    """The rows that needed an answer and have one."""
    return (findings.status == "optimal") | (findings.status == "feasible")


def summary(findings: Findings) -> pd.Series:
    everybody = pd.Categorical.from_codes(np.zeros(len(findings.status), int), ["all"])
    table = _figures(findings, [pd.Series(everybody)], observed=False)
    return table.astype(object).iloc[0].rename(None)


def by(findings: Findings, keys: list[pd.Series], reference_group: Any = None) -> pd.DataFrame:
    costs = pd.Series(np.where(answered(findings), findings.cost, np.nan))
    deviations = costs.groupby(keys, dropna=False, observed=True).std().to_numpy()
    return with_comparisons(_figures(findings, keys, observed=True), deviations, reference_group)


def read_groups(rows: pd.DataFrame, groups: Any, argument: str) -> list[pd.Series]:
    """The columns to group by, indexed by position."""
    if isinstance(groups, pd.DataFrame):
        keys = [aligned(column, rows.index, argument) for _, column in groups.items()]
    elif _are_names(rows, groups):
        keys = named_columns(rows, groups, argument)
    else:
        keys = [aligned(groups, rows.index, argument)]
    if not keys:
        raise C3GError(f"`{argument}` is empty. Name a column.")
    return [key.reset_index(drop=True).rename("group" if key.name is None else key.name) for key in keys]


def named_columns(rows: pd.DataFrame, names: Any, argument: str) -> list[pd.Series]:
    names = dict.fromkeys(map(str, names if pd.api.types.is_list_like(names) else [names]))
    for name in names:
        if name not in rows.columns:
            raise C3GError(
                f"`{argument}` names {name!r}, which is not a column.{did_you_mean(name, rows.columns)}"
            )
    return [rows[name] for name in names]


def _are_names(rows: pd.DataFrame, groups: Any) -> bool:
    """A short list names columns, unless it has an entry for each row and they are not all names."""
    if not isinstance(groups, list | tuple):
        return not pd.api.types.is_list_like(groups)
    if len(groups) == len(rows):
        return len(groups) <= rows.shape[1] and all(str(name) in rows.columns for name in groups)
    return len(groups) <= rows.shape[1] + 1


def _figures(findings: Findings, keys: list[pd.Series], observed: bool) -> pd.DataFrame:
    found = answered(findings)
    each = pd.DataFrame({status: findings.status == status for status in STATUSES})
    each["cost"] = np.where(found, findings.cost, np.nan)
    each["bound"] = np.where(found, findings.lower_bound, np.nan)
    each["actions"] = np.where(found, (~np.isnan(findings.actions)).sum(axis=1), np.nan)
    groups = each.groupby(keys, dropna=False, observed=observed)
    table = groups[list(STATUSES)].sum()
    table.insert(0, "rows", table.sum(axis=1))
    asked = table["rows"] - table["already"]
    return table.assign(
        share=(table["optimal"] + table["feasible"]) / asked,
        share_at_most=(asked - table["infeasible"]) / asked,
        mean_cost=groups["cost"].mean(),
        mean_lower_bound=groups["bound"].mean(),
        median_cost=groups["cost"].median(),
        max_cost=groups["cost"].max(),
        mean_actions=groups["actions"].mean(),
    )


def importance(findings: Findings, moves: pd.DataFrame) -> pd.DataFrame:
    lines, found = [], np.count_nonzero(answered(findings))
    for (position, direct), its in moves.groupby(["position", "direct"]):
        feature = findings.causal.features[position]
        start, after = its["start"].to_numpy(), its["after"].to_numpy()
        sizes = (after - start)[~feature.blank(start) & (not feature.unordered)]
        ends, counts = np.unique(after, return_counts=True)
        lines.append(
            (
                *(feature.name, "direct" if direct else "induced", len(its), len(its) / found),
                *(np.count_nonzero(sizes > 0), np.count_nonzero(sizes < 0)),
                *((np.median(sizes), np.abs(sizes).mean()) if sizes.size else (np.nan, np.nan)),
                *(feature.decode(ends[counts.argmax()]), its["cost"].mean()),
            )
        )
    dtypes = {"feature": object, "kind": object, "rows": int, "share": float, "up": int, "down": int}
    dtypes |= {"median_move": float, "mean_size": float, "commonest_end": object, "mean_cost": float}
    table = pd.DataFrame(lines, columns=list(dtypes), dtype=object).astype(dtypes)
    return table.sort_values(["kind", "rows"], ascending=[True, False], kind="stable", ignore_index=True)
