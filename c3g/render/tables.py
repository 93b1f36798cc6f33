"""Answers as HTML tables. Every value is escaped here."""

from __future__ import annotations

from collections.abc import Container, Sequence
from html import escape
from typing import Any

import pandas as pd

from c3g.render.summary import group_name
from c3g.results import cohort
from c3g.results.changes import Change
from c3g.results.wording import percent, rounded, spoken

LINES_IN_A_NOTEBOOK = 10
PADDING = "padding:.35em .65em"
KINDS = {"direct": "action", "induced": "effect"}
# These classes keep Jupyter's MathJax from reading "$" as the start of a formula.
FRAME = '<div class="tex2jax_ignore mathjax_ignore">{}</div>'


def answer_html(text: str, changes: list[Change]) -> str:
    headline, _, rest = text.partition("\n")
    lines = [
        (
            *(KINDS[change.kind], change.feature, spoken(change.before), spoken(change.after)),
            *(rounded(change.cost) if change.kind == "direct" else "", change.rule or ""),
        )
        for change in sorted(changes, key=lambda change: change.kind)
    ]
    listing = table(("", "Feature", "From", "To", "Cost", "Rule"), lines, numbers=(4,))
    words = f'<pre style="white-space:pre-wrap">{escape(rest)}</pre>' if rest else ""
    return FRAME.format(f"<p><b>{escape(headline)}</b></p>{listing}{words}")


def cohort_html(summary: str, importance: pd.DataFrame) -> str:
    shown = importance.groupby("kind").head(LINES_IN_A_NOTEBOOK)
    more = f"<p>importance() has {len(importance) - len(shown):,} more.</p>" * (len(shown) < len(importance))
    return FRAME.format(f"<pre>{escape(summary)}</pre>{importance_html(shown)}{more}")


def importance_html(importance: pd.DataFrame) -> str:
    heads = "", "Feature", "Rows", "Share", "Up", "Down", "Median move", "Mean cost", "Most often to"
    lines = []
    line: Any
    for line in importance.itertuples():
        moves = f"{line.up:,}", f"{line.down:,}", "+" * (line.median_move > 0) + _figure(line.median_move)
        lines.append(
            (
                *(KINDS[line.kind], line.feature, f"{line.rows:,}", percent(line.share)),
                *(moves if line.up + line.down else ("", "", "")),
                *(rounded(line.mean_cost) if line.kind == "direct" else "", spoken(line.commonest_end)),
            )
        )
    return table(heads, lines, numbers=range(2, 8))


def groups_html(groups: pd.DataFrame) -> str:
    counts = ["rows", *(status for status in cohort.STATUSES if groups[status].any())]
    costs = ["median_cost", "mean_cost", "max_cost", "mean_actions"]
    heads = [name.replace("_", " ").capitalize() for name in (*counts, "has an answer", *costs)]
    lines = [
        (
            *(group_name(key), *(f"{line[name]:,}" for name in counts), share(line)),
            *(_figure(line[name]) for name in costs),
        )
        for key, line in zip(groups.index, groups.to_dict("records"), strict=True)
    ]
    return table([group_name(tuple(groups.index.names)), *heads], lines, numbers=range(1, len(heads) + 1))


def table(heads: Sequence[str], lines: Sequence[Sequence[str]], numbers: Container[int] = ()) -> str:
    """The columns at the positions `numbers` are set to the right. Without lines there is no table."""
    sides = ["right" if column in numbers else "left" for column in range(len(heads))]

    def row(tag: str, cells: Sequence[str]) -> str:
        pairs = zip(sides, cells, strict=True)
        inner = "".join(
            f'<{tag} style="text-align:{side};{PADDING}">{escape(cell)}</{tag}>' for side, cell in pairs
        )
        return f"<tr>{inner}</tr>"

    body = "".join(row("td", line) for line in lines)
    return f"<table><thead>{row('th', heads)}</thead><tbody>{body}</tbody></table>" if lines else ""


def share(line: Any) -> str:
    """Of a summary's rows, the share that has an answer; a span where some are unknown."""
    if pd.isna(line["share"]):
        return ""
    return percent(line["share"]) + (f" to {percent(line['share_at_most'])}" if line["unknown"] else "")


def _figure(value: float) -> str:
    return "" if pd.isna(value) else rounded(value)
