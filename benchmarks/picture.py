"""The comparisons with the peers, as pictures."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

PANELS = {
    "median ms": "Milliseconds a row",
    "cost / c3g's": "Cost, as a multiple of c3g's",
    "proved %": "Proved, %",
    "valid %": "Valid, %",
    "break a rule %": "Break a causal rule, %",
}
OURS, THEIRS = "#1f66b0", "#a9b0ba"
STYLES = {
    "plan": (OURS, "o"),
    "counterfactual": (OURS, "x"),
    "treecf": ("#d9822b", "s"),
    "DiCE random": ("#b04a8f", "^"),
    "NICE": ("#3f9b6b", "v"),
    "nearest person": ("#6b7280", "D"),
}
FEWEST_ANSWERED = 50  # per cent of the rows, for a setting to be drawn


def draw(table):
    places = -(np.arange(len(table)) + 1.3 * table.groupby("model", sort=False).ngroup().to_numpy())
    figure = Figure(figsize=(12, 0.8 + 0.21 * -places.min()), layout="constrained")
    axes = figure.subplots(1, len(PANELS), sharey=True, width_ratios=[3, 3, 2, 2, 2.4])
    colours = [OURS if tool == "c3g" else THEIRS for tool in table.tool]
    for ax, (column, title) in zip(axes, PANELS.items(), strict=True):
        bars = ax.barh(places, table[column], 0.75, color=colours, log=column == "median ms")
        ax.bar_label(
            bars, fmt=lambda value: f"{value:.2g}" if value < 10 else f"{value:,.0f}", padding=3, size=8
        )
        ax.set_title(title, loc="left", size=10)
        ax.margins(x=0.2, y=0.01)
        ax.xaxis.set_visible(False)
        ax.spines[["top", "right", "bottom"]].set_visible(False)
        ax.tick_params(length=0)
    axes[0].barh(
        places, table["median ms"] - table["own ms"], 0.75, left=table["own ms"], color="white", alpha=0.55
    )
    axes[0].set_title(f"{PANELS['median ms']}\n(log scale; pale: in predict)", loc="left", size=10)
    axes[0].set_yticks(places, table.tool, size=9)
    for model, place in zip(table.model, places, strict=True):
        if place == places[table.model == model].max():
            axes[0].text(
                -0.75, place, model, transform=axes[0].get_yaxis_transform(), weight="bold", va="center"
            )
    return figure


def draw_plans(table):
    """For each data set, survival against cost. A line joins one tool's settings."""
    curves = table[table.part == "peers"].groupby("data", sort=False)
    figure = Figure(figsize=(13, 3.4), layout="constrained")
    axes = figure.subplots(1, len(curves), sharey=True, squeeze=False)[0]
    for ax, (data, lines) in zip(axes, curves, strict=True):
        for tool, line in lines.groupby("tool", sort=False):
            line = line[line["answered %"] >= FEWEST_ANSWERED]
            colour, marker = STYLES[tool]
            width = 2 if tool == "plan" else 1
            ax.plot(line.cost, line["survive %"], marker=marker, ms=4, lw=width, color=colour, label=tool)
        default = lines[(lines.tool == "plan") & lines.setting.isna()]
        ax.plot(
            default.cost, default["survive %"], "o", ms=11, mfc="none", color=OURS, label="plan, by default"
        )
        ax.set(xscale="log", xlabel="mean cost", ylim=(20, 103))
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
        ax.xaxis.set_major_formatter("{x:g}")
        ax.xaxis.set_minor_formatter(NullFormatter())
        ax.set_title(data.replace("_", " "), loc="left", size=10)
        ax.spines[["top", "right"]].set_visible(False)
    axes[0].set_ylabel("accepted by unseen refits, %")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=7, frameon=False)
    return figure
