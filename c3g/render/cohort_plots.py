"""Pictures of many answers."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from c3g.errors import check_count
from c3g.render import canvas
from c3g.render.canvas import ACTION, EFFECT, FAINT, INK, LITERAL, TRACK, short
from c3g.render.summary import group_names
from c3g.results import cohort
from c3g.results.findings import Findings
from c3g.results.reference import Comparison
from c3g.results.wording import Wording, percent, rounded, significant

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

LINE = 0.32  # inches
MOST_GROUPS = 20
BARS, HEATMAP_LINES = 15, 20  # unless `top` is given
DEVIATIONS = 3  # where the heatmap's colours end
OUTCOMES = {
    "optimal": ("answer, proved", ACTION),
    "feasible": ("answer, not proved", "#8db8e2"),
    "unknown": ("unknown", "#b4bac2"),
    "infeasible": ("proved to have none", canvas.REFUSAL),
}


def plot_importance(findings: Findings, importance: pd.DataFrame, top: int, ax: Axes | None) -> Figure:
    check_count(top, "top", least=1)
    lines, wording = list[Any](), Wording.of(findings.causal)
    for kind, heading, colour in (("direct", "Actions", ACTION), ("induced", "Effects", EFFECT)):
        its = importance[importance["kind"] == kind]
        if len(its):
            heading += f" (the commonest {top} of {len(its)})" if len(its) > top else ""
            lines += [(heading, None, colour), *(("", line, colour) for line in its.head(top).itertuples())]
    ax = canvas.axes(ax, "What changes, and how often", 1.0 + LINE * len(lines))
    if not lines:
        return canvas.nothing(ax, "No answer changes anything.")
    for at, (heading, line, colour) in enumerate(lines):
        if line is None:
            canvas.heading(ax, at, heading, colour)
            continue
        ax.barh(at, line.share, 0.66, color=colour)
        ax.annotate(
            percent(line.share), (line.share, at), (4, 0), textcoords="offset points", va="center", size=9
        )
        canvas.remark(ax, at, _usual_move(line, wording))
    canvas.name_lines(ax, ["" if line is None else wording.name(line.feature) for _, line, _ in lines])
    ax.set(xlim=(0, importance["share"].max() * 1.22), xticks=[])
    count = np.count_nonzero(cohort.answered(findings))
    ax.set_xlabel(f"Share of the answers ({count:,})", color=FAINT, fontsize=9, loc="left")
    return canvas.figure_of(ax)


def _usual_move(line: Any, wording: Wording) -> str:
    if line.feature in wording.categorical or not line.up + line.down:
        return f"most often to {short(wording.roughly(line.feature, line.commonest_end), 24)}"
    way = "up" if not line.down else "down" if not line.up else f"{line.up:,} up, {line.down:,} down,"
    return f"{way} by {wording.amount(line.feature, significant(line.mean_size))} on average"


def plot_by(findings: Findings, keys: list[pd.Series], figure: Figure | None) -> Figure:
    table, wording = cohort.by(findings, keys), Wording.of(findings.causal)
    codes = keys[0].groupby(keys, dropna=False, observed=True).ngroup().to_numpy()
    asked = (table["rows"] - table["already"]).to_numpy()
    shown = np.sort(np.argsort(-asked, kind="stable")[:MOST_GROUPS])
    heading = "By " + " and ".join(short(wording.name(str(key.name)), 24) for key in keys)
    if len(table) > len(shown):
        heading += f" (the largest {len(shown)} of {len(table):,} groups)"
    figure = canvas.figure(figure, heading, 1.35 + 1.2 * LINE * len(shown))
    if not asked.any():
        return canvas.nothing(figure.subplots(), "No row needs an answer.")
    left, right = figure.subplots(1, 2)
    _draw_shares(left, table.iloc[shown], asked[shown], wording)
    figure.legend(loc="outside lower left", ncols=4, frameon=False, fontsize=9, handlelength=1)
    found = cohort.answered(findings)
    _draw_costs(right, [findings.cost[found & (codes == code)] for code in shown])
    return canvas.figure_of(left)


def _draw_shares(ax: Axes, table: pd.DataFrame, asked: np.ndarray, wording: Wording) -> None:
    start = np.zeros(len(table))
    for status, (label, colour) in OUTCOMES.items():
        if table[status].any():
            shares = table[status].to_numpy() / np.maximum(asked, 1)
            ax.barh(range(len(table)), shares, 0.62, left=start, color=colour, label=label)
            start = start + shares
    for line, (share, count, is_small) in enumerate(
        zip(table["share"], asked, table["too_small"], strict=True)
    ):
        doubt = "\n(too few to judge)" * is_small
        canvas.remark(ax, line, f"{percent(share)} of {count:,}{doubt}" if count else "none needed")
    canvas.name_lines(ax, group_names(table.index, wording))
    ax.set_xlim(0, 1)
    ax.set_xticks([0, 0.5, 1], ["0%", "50%", "100%"], **LITERAL)
    ax.set_title("Share that has an answer", loc="left", fontsize=9.5, color=INK)


def _draw_costs(ax: Axes, costs: list[np.ndarray]) -> None:
    for line, its in enumerate(costs):
        if its.size:
            least, lower, middle, upper, most = np.quantile(its, [0, 0.25, 0.5, 0.75, 1])
            ax.plot([least, most], [line, line], color=ACTION, linewidth=1)
            ax.barh(line, upper - lower, 0.45, left=lower, color="#8db8e2", zorder=2)
            ax.plot(middle, line, "o", color=INK, markersize=5, clip_on=False, zorder=3)
            canvas.remark(ax, line, f"median {rounded(middle)}")
    canvas.name_lines(ax, [""] * len(costs))
    ax.set_xlim(0, 1.04 * max(its.max(initial=0) for its in costs) or 1)
    ax.locator_params(axis="x", nbins=5)
    ax.grid(axis="x", color=TRACK)
    ax.set_title("Cost: range, middle half and median", loc="left", fontsize=9.5, color=INK)


def plot_heatmap(seen: Comparison, label: Any, figure: Figure | None) -> Figure:
    people = seen.before.shape[1]
    heading = f"Changed features against the class {short(label, 24)}"
    if people < seen.answers:
        heading += f" ({people} of the {seen.answers:,} answers that change them)"
    figure = canvas.figure(figure, heading, 2.1 + 0.28 * len(seen.names), 10)
    if not seen.names:
        return canvas.nothing(figure.subplots(), "No answer changes a number or an ordered category.")
    panels = figure.subplots(1, 3, width_ratios=[5, 5, min(0.75 * len(seen.classes), 5)])
    parts = {"Before": seen.before, "After (a dot marks a change)": seen.after, "Medians": seen.medians}
    for ax, (name, values) in zip(panels, parts.items(), strict=True):
        ax.set_facecolor("#9aa1ab")  # shows through where a value is missing
        image = ax.imshow(
            values, cmap="RdBu_r", vmin=-DEVIATIONS, vmax=DEVIATIONS, aspect="auto", interpolation="nearest"
        )
        canvas.name_lines(ax, seen.names if ax is panels[0] else [""] * len(seen.names))
        ax.set(ylim=(len(seen.names) - 0.5, -0.5), xticks=[])
        ax.hlines(
            np.arange(1, len(seen.names)) - 0.5, -0.5, values.shape[1] - 0.5, color="white", linewidth=1.5
        )
        ax.set_title(name, loc="left", fontsize=9.5, color=INK)
    lines, columns = np.nonzero(seen.changed)
    panels[1].scatter(columns, lines, 9, INK, edgecolors="white", linewidths=0.4)
    panels[0].set_xlabel("One column for each answer", color=FAINT, fontsize=9, loc="left")
    classes = [short(name, 14) for name in seen.classes]
    panels[2].set_xticks(
        range(len(classes)), classes, rotation=40, ha="right", rotation_mode="anchor", **LITERAL
    )
    bar = figure.colorbar(
        image, ax=panels[:2], location="bottom", shrink=0.55, aspect=40, extend="both", pad=0.02
    )
    scale = f"Standard deviations of {short(label, 24)} from its median"
    scale += "\n* constant in that class, so in standard deviations of all rows" if seen.borrowed else ""
    bar.set_label(scale, color=FAINT, fontsize=9, **LITERAL)
    bar.ax.tick_params(labelsize=9, labelcolor=FAINT)
    return canvas.figure_of(panels[0])
