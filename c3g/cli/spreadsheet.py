"""Answers as CSV, in the dialect of the input."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TextIO, TypeAlias

import numpy as np
import pandas as pd

from c3g.cli.table import Table
from c3g.errors import C3GError
from c3g.results.plain import plain
from c3g.views.explanations import Explanations
from c3g.views.principal_reasons import PrincipalReasonsByRow

# A spreadsheet runs a cell that starts with one of these signs, unless it is just a number.
FORMULA = re.compile(
    r"(?![-+][0-9.,]+(?:[eE][-+]?[0-9]+)?%?\s*\Z)(?:[\t\r]|\s*[-+=@\uff0b\uff0d\uff1d\uff20])"
)
QUOTED = re.compile('["\r\n]')
Columns: TypeAlias = tuple[pd.DataFrame, Mapping[str, Any]]  # the input's cells, and those added


def with_answers(table: Table, cells: pd.DataFrame, answers: Explanations) -> Columns:
    """Each row with its changes made, and then the answer. Other cells stay as they were written."""
    columns = {name: cells[name].to_numpy(dtype=object).copy() for name in cells.columns}
    spelt = partial(_spelt, table)
    told = {kind: np.full(len(cells), "", object) for kind in ("direct", "induced")}
    for (name, kind), changes in answers.changes.groupby(["feature", "kind"]):
        rows, after = cells.index.get_indexer(changes.index), _mapped(spelt, changes.after)
        if name in columns:  # a lever is none
            columns[name][rows] = after + "%" if "%" in table.columns[name].units else after
        earlier = told[kind][rows]
        lead = np.where(earlier == "", earlier, earlier + " | ")
        told[kind][rows] = lead + f"{name}: " + _mapped(spelt, changes.before) + " -> " + after

    findings = answers._findings
    added = {
        "status": findings.status,
        "cost": findings.cost.round(9),
        "lower_bound": findings.lower_bound.round(9),
        "outcome": findings.outcome,
        "new_outcome": findings.new_outcome,
        "actions": told["direct"],
        "effects": told["induced"],
    }
    if planning := findings.planning:
        added |= {"stability": planning.stability.round(9), "survival": planning.survival.round(9)}
    return pd.DataFrame(columns, cells.index, dtype=object), added


def with_reasons(cells: pd.DataFrame, reasons: PrincipalReasonsByRow, k: int) -> Columns:
    """Each row as it is, and then its reasons side by side."""
    added, lines = {"outcome": reasons.outcome, "accepted": reasons.accepted}, reasons.table
    for field in ("value", "typical"):  # which mix features, and pandas would take True for 1
        lines[field] = [str(cell) if isinstance(cell, bool | np.bool_) else cell for cell in lines[field]]
    for rank in range(1, min(k, cells.shape[1]) + 1):
        ranked = lines[lines["rank"] == rank].reindex(cells.index).round({"weight": 9})
        added |= {f"{field}_{rank}": ranked[field] for field in ("reason", "value", "typical", "weight")}
    return cells, added


def write_csv(out: TextIO, table: Table, cells: pd.DataFrame, added: Mapping[str, Any], header: bool) -> None:
    """The cells, and then the `added` columns under names that start with c3g_."""
    names = [f"c3g_{name}" for name in ("row", *added)]
    if taken := sorted({*names} & {*table.written}):
        raise C3GError(
            f"{table.path} has the column {taken[0]!r}, which the answers need. Rename or drop it."
        )
    cell = partial(_cell, table)
    if header:
        print(table.sep.join(map(cell, [*table.written, *names])), file=out)
    # Escaping each distinct value once is several times quicker than the csv module.
    own = [_mapped(cell, column).tolist() for _, column in cells.items()]
    new = [_mapped(cell, column).tolist() for column in added.values()]
    rows = zip(*own, map(str, cells.index.tolist()), *new, strict=True)
    out.writelines(f"{line}\n" for line in map(table.sep.join, rows))


def _cell(table: Table, value: Any) -> str:
    """Escaped if a spreadsheet would run it as a formula, and quoted where CSV requires."""
    text = value if isinstance(value, str) else _spelt(table, value)
    text = f"'{text}" if FORMULA.match(text) else text
    return '"' + text.replace('"', '""') + '"' if table.sep in text or QUOTED.search(text) else text


def _spelt(table: Table, value: Any) -> str:
    value = plain(value)
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace(".", table.notation.decimal)
    return "" if value is None else str(value)


def _mapped(function: Callable[[Any], str], values: Any) -> np.ndarray:
    codes, distinct = pd.factorize(np.asarray(values))
    return np.array([*map(function, distinct.tolist()), ""], object)[codes]  # a missing value has the code -1
