"""The report's rows. Each column is held as its distinct texts and a code for each row, to keep it small."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from c3g.errors import C3GError
from c3g.render.principal_reasons import tell_reasons
from c3g.render.sentences import tell
from c3g.render.summary import cell_text
from c3g.results.answer import Answer
from c3g.results.changes import Change, ends
from c3g.results.cohort import changes_by_row
from c3g.results.findings import Findings
from c3g.results.wording import Wording, rounded

NO_REASONS = "The model is a black box, so none can be proved."


def listing(findings: Findings, columns: Sequence[pd.Series], texts: pd.DataFrame) -> dict[str, Any]:
    labels = [
        ", ".join(map(str, key)) if isinstance(key, tuple) else str(key) for key in findings.frame.index
    ]
    wording = Wording.of(findings.causal)
    costs, codes = np.unique(findings.cost, return_inverse=True)
    return {
        "label": _coded("row", labels),
        "outcome": _coded("outcome", findings.outcome, _outcome),
        "status": _coded("status", findings.status),
        "cost": {"values": ["" if np.isnan(c) else rounded(c) for c in costs], "codes": codes.tolist()},
        "changes": _coded("changes", _changes(findings), list),
        "reasons": _coded("reasons", texts["reasons"]),
        "plan": _coded("plan", texts["plan"]),
        "columns": [_own_column(column, wording) for column in columns],
    }


def worked_out(findings: Findings, seconds: float) -> pd.DataFrame:
    """Each row's plan and reasons, or "" where time ran out. Reasons get only the time that plans leave."""
    deadline, details = time.monotonic() + seconds, findings.details

    def plan(row: int) -> str:
        answer = Answer(findings, row)
        return tell(answer, details.changes(row) if answer.found else [], findings.causal)

    def why(row: int) -> str:
        if findings.principal_reasons:
            outcome, target = findings.outcome[row], details.target(row)
            with suppress(C3GError):  # there is nobody to compare with
                reasons = findings.principal_reasons(findings.before[row], outcome, target)
                return tell_reasons(Wording.of(findings.causal), outcome, target, reasons)
        return NO_REASONS if details.black_box else str(details.why(row))

    # A row without an answer needs searches for its blockers, which must not hold up the others' plans.
    found, needs_answer = ~np.isnan(findings.cost), findings.status != "already"
    # How safe a plan is may rest on any feature.
    matter = list(range(len(findings.causal.names))) if findings.planning else details.relevant
    plans = _shared(findings, matter, plan, found, deadline)
    reasons = _shared(findings, details.read, why, needs_answer, deadline)
    return pd.DataFrame({"plan": plans, "reasons": reasons}, dtype=object)


def _shared(
    findings: Findings, positions: list[int], write: Callable[[int], str], urgent: np.ndarray, deadline: float
) -> np.ndarray:
    """One text for all rows that agree on these features. The `urgent` rows go first, then the commonest."""
    targets = [findings.details.target(row) for row in range(len(findings.status))]
    keys = pd.DataFrame(findings.before[:, positions]).assign(
        status=findings.status, outcome=findings.outcome, target=pd.Series(targets, dtype=object)
    )
    groups = keys.groupby([keys[name] for name in keys], dropna=False, sort=False).ngroup().to_numpy()
    _, first, sizes = np.unique(groups, return_index=True, return_counts=True)
    texts = np.full(len(first), "", object)
    for group in np.lexsort((-sizes, ~urgent[first])):
        if time.monotonic() >= deadline:
            break
        texts[group] = write(int(first[group]))
    return texts[groups]


def _changes(findings: Findings) -> np.ndarray:
    """For each row, a tuple of (kind, text), with the actions first."""
    owners, changes = changes_by_row(findings)
    changes = changes.assign(row=owners).sort_values("kind", kind="stable")
    listed = np.empty(len(findings.status), object)
    listed.fill(())
    wording = Wording.of(findings.causal)
    for row, *line in changes[["row", *Change._fields]].to_numpy():
        change = Change(*line)
        listed[row] += (
            (change.kind, f"{wording.name(change.feature)}: {' → '.join(ends(change, wording))}"),
        )
    return listed


def _own_column(column: pd.Series, wording: Wording) -> dict[str, Any]:
    name = str(column.name)
    return {**_coded(name, column, partial(cell_text, wording, name)), "title": wording.name(name)}


def _coded(name: str, cells: Any, write: Callable[[Any], Any] = str) -> dict[str, Any]:
    column = pd.Series(cells, dtype=object)
    try:
        codes, values = pd.factorize(column, use_na_sentinel=False)
    except TypeError:  # cells such as lists, in a column that the model does not read
        codes, values = pd.factorize(column.map(str))
    return {"name": name, "values": [write(value) for value in values], "codes": codes.tolist()}


def _outcome(value: Any) -> str:
    return rounded(value) if isinstance(value, float) else str(value)
