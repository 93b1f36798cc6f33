"""Answers as CSV, in the dialect of the input."""

from __future__ import annotations

import csv
import re
from argparse import Namespace
from collections.abc import Callable
from typing import Any, TextIO

import numpy as np
import pandas as pd

from c3g.errors import C3GError
from c3g.results.plain import plain
from c3g.views.explanations import Explanations

# A spreadsheet runs a cell that starts with one of these signs, unless it is just a number.
FORMULA = re.compile(r"(?![-+][0-9.,]+(?:[eE][-+]?[0-9]+)?\s*\Z)(?:[\t\r]|\s*[-+=@\uff0b\uff0d\uff1d\uff20])")


def write_csv(
    out: TextIO, cells: pd.DataFrame, answers: Explanations, options: Namespace, header: bool
) -> None:
    """Each row with its changes made, and then the answer. Other cells stay as they were written."""

    def spelt(value: Any) -> str:
        value = plain(value)
        if isinstance(value, float):
            return repr(value).removesuffix(".0").replace(".", options.decimal or ".")
        return "" if value is None else str(value)

    table = {name: cells[name].to_numpy(dtype=object).copy() for name in cells.columns}
    told = {kind: np.full(len(cells), "", object) for kind in ("direct", "induced")}
    for (name, kind), changes in answers.changes.groupby(["feature", "kind"]):
        rows, after = cells.index.get_indexer(changes.index), _mapped(spelt, changes.after)
        if name in table:
            table[name][rows] = after
        earlier = told[kind][rows]
        lead = np.where(earlier == "", earlier, earlier + " | ")
        told[kind][rows] = lead + f"{name}: " + _mapped(spelt, changes.before) + " -> " + after

    findings = answers._findings
    added = {
        "c3g_row": cells.index.to_numpy(),
        "c3g_status": findings.status,
        "c3g_cost": _mapped(spelt, findings.cost.round(9)),
        "c3g_lower_bound": _mapped(spelt, findings.lower_bound.round(9)),
        "c3g_outcome": _mapped(spelt, findings.outcome),
        "c3g_new_outcome": _mapped(spelt, findings.new_outcome),
        "c3g_actions": told["direct"],
        "c3g_effects": told["induced"],
    }
    if findings.planning:
        added["c3g_stability"] = _mapped(spelt, findings.planning.stability.round(9))
        added["c3g_survival"] = _mapped(spelt, findings.planning.survival.round(9))
    if taken := sorted(added.keys() & table.keys()):
        raise C3GError(
            f"{options.rows} has the column {taken[0]!r}, which the answers need. Rename or drop it."
        )
    table |= added
    writer = csv.writer(out, delimiter=options.sep, lineterminator="\n")
    if header:
        writer.writerow(map(_inert, table))
    columns = [_mapped(_inert, column) if column.dtype == object else column for column in table.values()]
    writer.writerows(zip(*(column.tolist() for column in columns), strict=True))


def _inert(text: str) -> str:
    """The text, escaped if a spreadsheet would run it as a formula."""
    return f"'{text}" if FORMULA.match(text) else text


def _mapped(function: Callable[[Any], str], values: Any) -> np.ndarray:
    codes, distinct = pd.factorize(np.asarray(values), use_na_sentinel=False)
    return np.array([function(value) for value in distinct.tolist()], object)[codes]
