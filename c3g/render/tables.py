"""Answers as HTML tables. Every value is escaped here."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from html import escape
from typing import Any

import pandas as pd

from c3g.render.summary import group_names
from c3g.results.changes import Change, ends
from c3g.results.wording import Wording, percent, rounded, significant

LINES_IN_A_NOTEBOOK = 10
PADDING = "padding:.35em .65em"
KINDS = {"direct": "action", "induced": "effect"}
# These classes keep Jupyter's MathJax from reading "$" as the start of a formula.
FRAME = '<div class="tex2jax_ignore mathjax_ignore">{}</div>'


def answer_html(text: str, changes: list[Change], wording: Wording) -> str:
    headline, _, rest = text.partition("\n")
    lines = [
        (
            *(KINDS[change.kind], wording.name(change.feature), *ends(change, wording)),
            *(rounded(change.cost) if change.kind == "direct" else "", change.rule or ""),
        )
        for change in sorted(changes, key=lambda change: change.kind)
    ]
    listing = table(("", "Feature", "From", "To", "Cost", "Rule"), lines, numbers=(4,))
    words = f'<pre style="white-space:pre-wrap">{escape(rest)}</pre>' if rest else ""
    return FRAME.format(f"<p><b>{escape(headline)}</b></p>{listing}{words}")


def cohort_html(summary: str, importance: pd.DataFrame, wording: Wording) -> str:
    shown = importance.groupby("kind").head(LINES_IN_A_NOTEBOOK)
    more = f"<p>importance() has {len(importance) - len(shown):,} more.</p>" * (len(shown) < len(importance))
    return FRAME.format(f"<pre>{escape(summary)}</pre>{importance_html(shown, wording)}{more}")


def importance_html(importance: pd.DataFrame, wording: Wording) -> str:
    heads = "", "Feature", "Rows", "Share", "Up", "Down", "Median move", "Mean cost", "Most often to"
    lines = []
    line: Any
    for line in importance.itertuples():
        move = (
            "" if pd.isna(line.median_move) else wording.amount(line.feature, significant(line.median_move))
        )
        moves = f"{line.up:,}", f"{line.down:,}", "+" * (line.median_move > 0) + move
        lines.append(
            (
                *(KINDS[line.kind], wording.name(line.feature), f"{line.rows:,}", percent(line.share)),
                *(moves if line.up + line.down else ("", "", "")),
                *(
                    rounded(line.mean_cost) if line.kind == "direct" else "",
                    wording.roughly(line.feature, line.commonest_end),
                ),
            )
        )
    return table(heads, lines, numbers=range(2, 8))


def groups_html(groups: pd.DataFrame, wording: Wording) -> str:
    heads = [
        "Rows",
        "Need an answer",
        "Have one",
        "Ratio",
        "Mean cost",
        "Ratio",
        "Median cost",
        "Mean actions",
    ]
    lines = []
    for name, line in zip(group_names(groups.index, wording), groups.to_dict("records"), strict=True):
        marks = ["reference"] * line["reference"] + ["too few to judge"] * line["too_small"]
        lines.append(
            (
                name + (f"\n({', '.join(marks)})" if marks else ""),
                *(f"{count:,}" for count in (line["rows"], line["rows"] - line["already"])),
                share(line) + _interval(line, "share", percent),
                _ratio(line, "share_ratio"),
                _figure(line["mean_cost"]) + _interval(line, "mean_cost", rounded),
                _ratio(line, "cost_ratio"),
                *(_figure(line[figure]) for figure in ("median_cost", "mean_actions")),
            )
        )
    by = ", ".join(wording.name(str(name)) for name in groups.index.names)
    return table([by, *heads], lines, numbers=range(1, len(heads) + 1))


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


def _ratio(line: Any, name: str) -> str:
    write = "{:.2f}".format
    return "" if pd.isna(line[name]) else write(line[name]) + _interval(line, name, write)


def _interval(line: Any, name: str, write: Callable[[float], str]) -> str:
    low, high = line[f"{name}_low"], line[f"{name}_high"]
    return "" if pd.isna(low) or pd.isna(high) else f"\n({write(low)} to {write(high)})"


def _figure(value: float) -> str:
    return "" if pd.isna(value) else rounded(value)
