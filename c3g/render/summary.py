"""A cohort in words."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from datetime import date
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from c3g.render.sentences import subject_of, wanted
from c3g.results.cohort import STATUSES, answered, summary
from c3g.results.findings import Findings
from c3g.results.wording import Wording, percent, rounded, spoken

MOST_LABELS = 10


def summary_lines(findings: Findings) -> list[str]:
    """The summary in words."""
    figures = summary(findings)
    kind = "Plans" if findings.planning else "Semifactuals" if findings.semifactual else "Counterfactuals"
    lines = [f"{kind} for {figures['rows']:,} {'row' if figures['rows'] == 1 else 'rows'}"]
    width = len(f"{figures['rows']:,}")
    lines += [f"  {figures[s]:>{width},} {s}: {meaning(s, findings)}" for s in STATUSES if figures[s]]
    if figures["optimal"] + figures["feasible"]:
        lines += _mixture(findings)
        costs = (f"{name} {rounded(figures[f'{name}_cost'])}" for name in ("median", "mean", "max"))
        lines.append(f"Cost of an answer: {', '.join(costs)}")
        lines += _safety(findings)
    if findings.details.black_box and figures["feasible"] + figures["unknown"]:
        lines.append(findings.details.black_box_note)
    return lines


def meaning(status: str, findings: Findings) -> str:
    best = findings.details.aim(0)[0] if len(findings.status) else "cheapest"
    if findings.planning and findings.planning.standard.has_margin:
        best += " for its safety margin"
    return {
        "already": "nothing needs to change",
        "optimal": f"an answer, proved {best}",
        "feasible": f"an answer, not proved {best}",
        "infeasible": "proved to have no answer",
        "unknown": "no answer found, and no proof",
    }[status]


def group_names(groups: pd.Index, wording: Wording) -> list[str]:
    columns = list(map(str, groups.names))
    keys = (key if isinstance(groups, pd.MultiIndex) else (key,) for key in groups)
    return [", ".join(map(partial(cell_text, wording), columns, key)) for key in keys]


def cell_text(wording: Wording, column: str, cell: Any) -> str:
    """Without words for it, as the user's file has it, since a number may be a year or an identifier."""
    if pd.isna(cell) is True:
        return spoken(None)
    has_words = isinstance(cell, Hashable) and (column, cell) in wording.words.values
    has_unit = isinstance(cell, Real) and column in wording.words.units
    return wording.value(column, cell) if has_words or has_unit else str(cell)


def how_it_was_made(findings: Findings) -> list[tuple[str, str]]:
    """What a reader needs in order to tell which question, model and rules a report is about."""
    targets = dict.fromkeys(map(findings.details.target, range(len(findings.status))))
    asked = "; ".join(f"{subject_of(target)} is {wanted(target)}" for target in targets)
    asked = asked if len(targets) <= MOST_LABELS else f"{len(targets):,} targets"
    lines = [("Target", asked + ", by row" * (len(targets) > 1)), ("Date", date.today().isoformat())]
    if findings.provenance is None:
        return lines
    facts = findings.provenance.facts
    limits = {"cost": facts["cost"], **facts["limits"]}
    return [
        *lines,
        ("Made with", f"c3g {facts['c3g']}"),
        ("Model", _identified(facts["model"])),
        *(("Further model", _identified(model)) for model in facts.get("also", ())),
        ("Rules", ", ".join(map(_identified, facts["rules"])) or "none"),
        ("Settings", ", ".join(f"{name}={value!r}" for name, value in limits.items() if value is not None)),
    ]


def _identified(thing: Mapping[str, Any]) -> str:
    if thing.get("of") == "outputs":
        known = f", whose outputs on the data have the fingerprint {thing['fingerprint']}"
        return f"{thing['name']}: a black box{known if thing['fingerprint'] else ''}"
    return f"{thing['name']} (fingerprint {thing['fingerprint']})"


def _safety(findings: Findings) -> list[str]:
    planning = findings.planning
    if planning is None or not planning.standard.has_margin:
        return []
    shares, goal = planning.safety[answered(findings)], planning.standard.goal
    name = "Survival" if planning.standard.refits else "Stability"
    reached = f"{np.count_nonzero(shares >= goal):,} of {len(shares):,} plans reach {percent(goal)}"
    return [f"{name}: mean {percent(shares.mean())}; {reached}"]


def _mixture(findings: Findings) -> list[str]:
    """Without a target each row flips its own label, which the pooled figures would hide."""
    counts = pd.Series(findings.outcome[answered(findings)]).value_counts()
    if findings.semifactual or not 1 < len(counts) <= MOST_LABELS or counts.index.dtype.kind == "f":
        return []
    return ["Answers start from " + ", ".join(f"{label} ({count:,})" for label, count in counts.items())]
