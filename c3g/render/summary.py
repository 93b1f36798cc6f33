"""A cohort in words."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from c3g.results.cohort import STATUSES, answered, summary
from c3g.results.findings import Findings
from c3g.results.wording import percent, rounded, spoken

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


def group_name(key: Any) -> str:
    parts = key if isinstance(key, tuple) else (key,)
    return ", ".join(spoken(None) if pd.isna(part) is True else str(part) for part in parts)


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
