"""The report's rows. Each column is held as its distinct texts and a code for each row, to keep it small."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from c3g.render.sentences import tell
from c3g.results.answer import Answer
from c3g.results.cohort import changes_by_row
from c3g.results.findings import Findings
from c3g.results.wording import rounded, spoken


def listing(findings: Findings, columns: Sequence[pd.Series], texts: pd.DataFrame) -> dict[str, Any]:
    labels = [
        ", ".join(map(str, key)) if isinstance(key, tuple) else str(key) for key in findings.frame.index
    ]
    costs, codes = np.unique(findings.cost, return_inverse=True)
    return {
        "label": _coded("row", labels),
        "outcome": _coded("outcome", findings.outcome, _outcome),
        "status": _coded("status", findings.status),
        "cost": {"values": ["" if np.isnan(c) else rounded(c) for c in costs], "codes": codes.tolist()},
        "changes": _coded("changes", _changes(findings), list),
        "reasons": _coded("reasons", texts["reasons"]),
        "plan": _coded("plan", texts["plan"]),
        "columns": [_coded(str(column.name), column, _value) for column in columns],
    }


def worked_out(findings: Findings, seconds: float) -> pd.DataFrame:
    """Each row's plan and reasons, or "" where time ran out. Plans may take two thirds of the time."""
    start, details = time.monotonic(), findings.details

    def plan(row: int) -> str:
        answer = Answer(findings, row)
        return tell(answer, details.changes(row) if answer.found else [], findings.causal)

    def why(row: int) -> str:
        return (
            "The model is a black box, so none can be proved." if details.black_box else str(details.why(row))
        )

    plans = _shared(findings, details.relevant, plan, start + seconds * 2 / 3)
    reasons = _shared(findings, details.read, why, start + seconds)
    return pd.DataFrame({"plan": plans, "reasons": reasons}, dtype=object)


def _shared(
    findings: Findings, positions: list[int], write: Callable[[int], str], deadline: float
) -> np.ndarray:
    """One text for all rows that agree on these features; the commonest that need an answer go first."""
    keys = pd.DataFrame(findings.before[:, positions]).assign(
        status=findings.status, outcome=findings.outcome
    )
    kinds = keys.groupby([keys[name] for name in keys], dropna=False, sort=False).ngroup().to_numpy()
    _, first, sizes = np.unique(kinds, return_index=True, return_counts=True)
    texts = np.full(len(first), "", object)
    for kind in np.lexsort((-sizes, findings.status[first] == "already")):
        if time.monotonic() >= deadline:
            break
        texts[kind] = write(int(first[kind]))
    return texts[kinds]


def _changes(findings: Findings) -> np.ndarray:
    """For each row, a tuple of (kind, text), with the actions first."""
    owners, changes = changes_by_row(findings)
    changes = changes.assign(row=owners).sort_values("kind", kind="stable")
    listed = np.empty(len(findings.status), object)
    listed.fill(())
    for row, kind, feature, before, after in changes[
        ["row", "kind", "feature", "before", "after"]
    ].to_numpy():
        listed[row] += ((kind, f"{feature}: {spoken(before)} → {spoken(after)}"),)
    return listed


def _coded(name: str, cells: Any, write: Callable[[Any], Any] = str) -> dict[str, Any]:
    column = pd.Series(cells, dtype=object)
    try:
        codes, values = pd.factorize(column, use_na_sentinel=False)
    except TypeError:  # cells such as lists, in a column that the model does not read
        codes, values = pd.factorize(column.map(str))
    return {"name": name, "values": [write(value) for value in values], "codes": codes.tolist()}


def _outcome(value: Any) -> str:
    return rounded(value) if isinstance(value, float) else str(value)


def _value(value: Any) -> str:
    """As the user's file has it, since a number may be a year or an identifier."""
    return spoken(None) if pd.isna(value) is True else str(value)
