"""The comparison with the peers, as a picture."""

import numpy as np
from matplotlib.figure import Figure

PANELS = {
    "median ms": "Milliseconds a row",
    "cost / c3g's": "Cost, as a multiple of c3g's",
    "proved %": "Proved, %",
    "valid %": "Valid, %",
    "break a rule %": "Break a causal rule, %",
}
OURS, THEIRS = "#1f66b0", "#a9b0ba"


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
    axes[0].set_title(f"{PANELS['median ms']} (log scale)", loc="left", size=10)
    axes[0].set_yticks(places, table.tool, size=9)
    for model, place in zip(table.model, places, strict=True):
        if place == places[table.model == model].max():
            axes[0].text(
                -0.75, place, model, transform=axes[0].get_yaxis_transform(), weight="bold", va="center"
            )
    return figure
