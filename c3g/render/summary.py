"""A cohort in words."""

from __future__ import annotations

from typing import Any

import pandas as pd

from c3g.results.cohort import STATUSES, answered, summary
from c3g.results.findings import Findings
from c3g.results.wording import rounded, spoken

MOST_LABELS = 10


def summary_lines(findings: Findings) -> list[str]:
    """The summary in words."""
    figures, kind = summary(findings), "Semifactuals" if findings.semifactual else "Counterfactuals"
    lines = [f"{kind} for {figures['rows']:,} {'row' if figures['rows'] == 1 else 'rows'}"]
    width = len(f"{figures['rows']:,}")
    lines += [f"  {figures[s]:>{width},} {s}: {meaning(s, findings)}" for s in STATUSES if figures[s]]
    if figures["optimal"] + figures["feasible"]:
        lines += _mixture(findings)
        costs = (f"{name} {rounded(figures[f'{name}_cost'])}" for name in ("median", "mean", "max"))
        lines.append(f"Cost of an answer: {', '.join(costs)}")
    return lines


def meaning(status: str, findings: Findings) -> str:
    best = findings.details.aim(0)[0] if len(findings.status) else "cheapest"
    return {
        "already": "nothing needs to change",
        "optimal": f"an answer, proved {best}",
        "feasible": f"an answer, not proved {best}",
        "infeasible": "proved to have no answer",
        "unknown": "no answer found, and no proof",
    }[status]


def percent(share: float) -> str:
    """Only all is 100%, and only none is 0%."""
    text = f"{share:.0%}"
    return ">99%" if text == "100%" and share < 1 else "<1%" if text == "0%" and share > 0 else text


def group_name(key: Any) -> str:
    parts = key if isinstance(key, tuple) else (key,)
    return ", ".join(spoken(None) if pd.isna(part) is True else str(part) for part in parts)


def _mixture(findings: Findings) -> list[str]:
    """Without a target each row flips its own label, which the pooled figures would hide."""
    counts = pd.Series(findings.outcome[answered(findings)]).value_counts()
    if findings.semifactual or not 1 < len(counts) <= MOST_LABELS or counts.index.dtype.kind == "f":
        return []
    return ["Answers start from " + ", ".join(f"{label} ({count:,})" for label, count in counts.items())]
