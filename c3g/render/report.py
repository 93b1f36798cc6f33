"""One self-contained page about a cohort."""

from __future__ import annotations

import json
import os
from base64 import b64encode
from collections.abc import Iterator
from hashlib import sha256
from html import escape
from importlib.resources import files
from numbers import Real
from pathlib import Path
from string import Template
from typing import Any

import pandas as pd

from c3g.errors import C3GError
from c3g.files import replacing
from c3g.render import canvas, cohort_plots, report_rows, tables
from c3g.render.summary import how_it_was_made, summary_lines
from c3g.results import cohort
from c3g.results.findings import Findings
from c3g.results.groups import FEWEST_ROWS
from c3g.results.reference import compare, concordance
from c3g.results.wording import Wording, percent, rounded

KEYWORDS = ("immutable=", "ranges=", "weights=")
MOST_GROUPS = 500
ON_GROUPS = (
    "In brackets are 95% confidence intervals. A ratio sets the figure on its left against that of the "
    f"reference group. Fewer than {FEWEST_ROWS} rows that need an answer are too few to judge by."
)
DPI = 150
CSS_DPI = 100


def page(
    findings: Findings,
    title: str | None,
    by: Any,
    reference_group: Any,
    reference: Any,
    columns: Any,
    time_limit: float,
) -> str:
    rows = findings.frame
    if not (isinstance(time_limit, Real) and float(time_limit) >= 0):
        raise C3GError(f"`time_limit` must be a number of seconds, 0 or more, not {time_limit!r}.")
    if reference is not None and not (isinstance(reference, tuple | list) and len(reference) == 3):
        raise C3GError("`reference` must be the three values (X, y, label).")
    shown = cohort.named_columns(rows, rows.columns if columns is None else columns, "columns")
    if by is None and reference_group is not None:
        raise C3GError("`reference_group` is one of the groups of `by`, so give that too.")
    keys = [] if by is None else cohort.read_groups(rows, by, "by")
    shown += [key for key in keys if key.name not in rows.columns]
    overview = "\n".join(_overview(findings, keys, reference_group, reference))
    texts = report_rows.worked_out(findings, time_limit)
    data = json.dumps(report_rows.listing(findings, shown, texts), separators=(",", ":"))
    heading, *summary = summary_lines(findings)
    script = resource("report.js")
    return Template(resource("report.html")).substitute(
        title=escape(heading if title is None else str(title)),
        made="".join(f"<dt>{term}</dt><dd>{escape(text)}</dd>" for term, text in how_it_was_made(findings)),
        tiles="".join(f"<div><b>{escape(figure)}</b>{name}</div>" for figure, name in _tiles(findings)),
        summary=escape("\n".join(summary)),
        cohort=overview,
        left_out=_left_out(texts),
        model=escape(findings.model_text),
        rules=escape(_rules(findings)),
        data=data.replace("<", "\\u003c"),  # so that no text can end the script element
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def save(text: str, path: str | os.PathLike[str]) -> None:
    """An existing file is replaced whole, or not at all."""
    if not isinstance(path, str | os.PathLike):
        raise C3GError(f"`path` must be the name of a file, not {type(path).__name__}.")
    try:
        with replacing(Path(path).expanduser()) as file:
            file.write(text)
    except OSError as error:
        raise C3GError(f"Cannot write {os.fspath(path)!r}: {error.strerror}.") from None


def _tiles(findings: Findings) -> Iterator[tuple[str, str]]:
    figures = cohort.summary(findings)
    asked = figures["rows"] - figures["already"]
    yield f"{asked:,}", "need an answer" if figures["already"] else "rows"
    if asked:
        yield tables.share(figures), "have an answer"
    if figures["share"] > 0:
        yield rounded(figures["median_cost"]), "median cost"
        yield rounded(round(figures["mean_actions"], 2)), "actions on average"


def _overview(
    findings: Findings, keys: list[pd.Series], reference_group: Any, reference: Any
) -> Iterator[str]:
    pictures, wording = canvas.available(), Wording.of(findings.causal)
    if not pictures:
        yield _note("The pictures are left out, as they need matplotlib: pip install 'c3g[plot]'.")
    moves = cohort.moves_of(findings)
    importance = cohort.importance(findings, moves)
    if importance.empty:
        yield _note("No answer changes anything.")
    elif pictures:
        bars = cohort_plots.plot_importance(findings, importance, cohort_plots.BARS, None)
        yield _image(bars, "How often each feature changes")
    yield f'<div class="scroll">{tables.importance_html(importance, wording)}</div>'
    if keys:
        groups = cohort.by(findings, keys, reference_group)
        if pictures:
            yield _image(cohort_plots.plot_by(findings, keys, None), "Answers and costs by group")
        else:
            yield "<h3>By group</h3>"
        if len(groups) > MOST_GROUPS:
            yield _note(f"The largest {MOST_GROUPS} of {len(groups):,} groups.")
            groups = groups.nlargest(MOST_GROUPS, "rows")
        yield f'<div class="scroll groups">{tables.groups_html(groups, wording)}</div>'
        yield _note(ON_GROUPS)
    if reference is not None:
        X, y, label = reference
        share = concordance(findings.causal, moves, X, y, label)
        if pictures:
            seen = compare(findings, moves, X, y, label, cohort_plots.HEATMAP_LINES)
            yield _image(cohort_plots.plot_heatmap(seen, label, None), "Changed features before and after")
        if not pd.isna(share):
            words = f"{percent(share)} of the changes up or down head for the median of {label}."
            yield f"<p>{escape(words)}</p>"


def _rules(findings: Findings) -> str:
    """The rule files, and the declarations that the Explainer's keywords stand for."""
    keywords = [
        f"{each.kind}({', '.join([each.feature, *(f'{number:.15g}' for number in each.arguments)])})."
        for feature in findings.causal.features
        for each in feature.declared("immutable", "range", "weight")
        if each.source.file in KEYWORDS
    ]
    limits = findings.provenance.facts["limits"] if findings.provenance else {}
    keywords += [f"weight({name}, {weight:.15g})." for name, weight in (limits.get("weights") or {}).items()]
    given = "\n".join(["% Given as keywords", *keywords]) if keywords else ""
    return "\n\n".join(filter(None, [findings.rules_text, given])) or "None were given."


def _left_out(texts: pd.DataFrame) -> str:
    parts = [f"the {name} for {count:,}" for name, count in (texts == "").sum().items() if count]
    if not parts:
        return ""
    return (
        f"Time ran out before {' and '.join(parts)} of the rows could be worked out. "
        "Every row shows its changes, and a longer time_limit adds the rest."
    )


def _image(picture: Any, meaning: str) -> str:
    width, height = (round(inches * CSS_DPI) for inches in picture.get_size_inches())
    source = b64encode(picture.png(DPI)).decode()
    return f'<img alt="{meaning}" width="{width}" height="{height}" src="data:image/png;base64,{source}">'


def _note(text: str) -> str:
    return f'<p class="note">{escape(text)}</p>'


def resource(name: str) -> str:
    return files("c3g.render").joinpath(name).read_text(encoding="utf-8")
