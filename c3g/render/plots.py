"""Pictures of one row. Each feature has a track of its own, from its least to its greatest value."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from c3g.causal.feature import Feature
from c3g.causal.rows import encode_value
from c3g.errors import check_count
from c3g.render import canvas
from c3g.render.canvas import ACTION, EFFECT, FAINT, INK, LITERAL, TRACK, short
from c3g.results.changes import Change
from c3g.results.leeway import FeatureLeeway
from c3g.results.wording import Wording, rounded

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

LINE = 0.46  # inches
LONGEST_VALUE = 24
LETTERS_ACROSS = 66  # that fit under a track
BAR: dict[str, Any] = {"linewidth": 5, "solid_capstyle": "butt"}
DOTTED: dict[str, Any] = {"linewidth": 1.5, "linestyle": ":"}
DOT: dict[str, Any] = {"markerfacecolor": "white", "markeredgecolor": INK, "markersize": 6, "zorder": 4}
BEYOND = {"model": canvas.REFUSAL, "rule": "#8a929e", "range": TRACK}


def plot_answer(
    headline: str, found: bool, changes: list[Change], features: Mapping[str, Feature], ax: Axes | None
) -> Figure:
    """An arrow for each change: the actions, and below them their effects."""
    wording = Wording.of_features(list(features.values()))
    lines: list[Change | tuple[str, str]] = []
    for kind, heading in (("direct", ("Actions", ACTION)), ("induced", ("Effects, at no cost", EFFECT))):
        if of_kind := [change for change in changes if change.kind == kind]:
            lines += [heading, *of_kind]
    ax = canvas.axes(ax, short(headline, 80), 0.45 + LINE * max(len(lines), 1))
    if not lines:
        return canvas.nothing(ax, "Nothing needs to change." if found else "There is no answer to draw.")
    _tracks(ax, [wording.name(line.feature) if isinstance(line, Change) else "" for line in lines])
    for at, line in enumerate(lines):
        if isinstance(line, Change):
            _draw_change(ax, at, line, features[line.feature], partial(wording.roughly, line.feature))
        else:
            canvas.heading(ax, at, *line)
    return canvas.figure_of(ax)


def plot_leeway(leeway: list[FeatureLeeway], kept: str, ax: Axes | None, top: int) -> Figure:
    """The values that keep the outcome, for `top` features: first those that the model limits."""
    check_count(top, "top", least=1)
    lines = sorted(leeway, key=_interest)[:top]
    some = f" ({len(lines)} of {len(leeway)})" if len(lines) < len(leeway) else ""
    title = f"Values that keep the outcome {short(kept, 30)}, one by one{some}"
    ax = canvas.axes(ax, title, 1.0 + LINE * len(lines))
    _tracks(ax, [line.wording.name(line.feature) for line in lines])
    for at, line in enumerate(lines):
        if line.low is None and line.categories is None:
            canvas.remark(ax, at, "missing")
        else:
            (_draw_categories if line.categories is not None else _draw_interval)(ax, at, line)
    keys = ax.plot([], [], "o", label="now", **DOT) + ax.plot([], [], "s", color=ACTION, label="same outcome")
    keys += ax.plot([], [], "s", color=BEYOND["model"], label="other outcome")
    keys += ax.plot([], [], "s", color=BEYOND["rule"], label="ruled out")
    place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (0, 0), "borderaxespad": 0, "ncols": 4}
    ax.legend(handles=keys, frameon=False, fontsize=9, handletextpad=0, columnspacing=1, **place)
    return canvas.figure_of(ax)


def _interest(line: FeatureLeeway) -> tuple[bool, bool]:
    limits = [line.below, line.above, *(limit for _, limit in line.excluded)]
    return not any(limit and limit.by == "model" for limit in limits), _is_fixed(line)


def _draw_interval(ax: Axes, at: int, line: FeatureLeeway) -> None:
    values = np.array([line.low, line.value, line.high], dtype=float)
    low, now, high = _track(ax, at, line.span or (), values, line.write)
    for limit, start, way in ((line.below, low, -1), (line.above, high, 1)):
        if limit and limit.by != "range":
            # Only the next value is known to be out of reach, so the mark is short.
            ax.plot([start, start + way * 0.025], [at, at], color=BEYOND[limit.by], **BAR)
    ax.plot([low, high], [at, at], color=ACTION, **BAR)
    ax.plot(now, at, "o", **DOT)
    canvas.remark(ax, at, _extent(line))


def _draw_categories(ax: Axes, at: int, line: FeatureLeeway) -> None:
    """A block for each category. Past the ends of an order only the next one is known, and not by name."""
    lower, higher = (
        [("", BEYOND[end.by])] if end and end.by != "range" else [] for end in (line.below, line.above)
    )
    kept = list(line.categories or ())
    others = [(name, BEYOND[limit.by]) for name, limit in sorted(line.excluded, key=lambda pair: pair[1].by)]
    blocks = [*lower, *((name, ACTION) for name in kept), *higher, *others]
    width = 1 / max(len(blocks), 4)
    lefts = np.arange(len(blocks)) * width
    ax.hlines([at] * len(blocks), lefts, lefts + 0.92 * width, [colour for _, colour in blocks], linewidth=5)
    names = [name if name == "" else line.write(name) for name, _ in blocks]
    if max(map(len, names)) <= LETTERS_ACROSS * width:
        for left, name in zip(lefts, names, strict=True):
            _under(ax, at, left, short(name))
    elif line.excluded and len(kept) > 1:
        _under(ax, at, 0, short(", ".join(map(line.write, kept)), LETTERS_ACROSS))
    if line.value in kept:
        ax.plot((len(lower) + kept.index(line.value) + 0.46) * width, at, "o", **DOT)
    canvas.remark(ax, at, _extent(line))


def _extent(line: FeatureLeeway) -> str:
    if _is_fixed(line):
        return f"must stay\n{_cut(line.write(line.value))}"
    kept = len(line.categories or ())
    among = f"{kept} of {kept + len(line.excluded)} categories"
    extent = among if line.low is None else f"{_cut(line.write(line.low))} to {_cut(line.write(line.high))}"
    return f"{extent}\nnow {_cut(line.write(line.value))}"


def _is_fixed(line: FeatureLeeway) -> bool:
    return line.low == line.high and len(line.categories or ()) < 2


def _draw_change(ax: Axes, at: int, change: Change, feature: Feature, write: Callable[[Any], str]) -> None:
    values = [change.before, change.settled, change.after]
    stages = np.array([encode_value(feature, value) for value in values])
    by_effect = stages[1] != stages[0] and not np.isnan(stages[1])
    if feature.unordered or feature.blank(stages[0]):
        # Without an order there is no track, and no distance to show.
        moved = [False, by_effect, change.kind == "direct"]
        places, style = np.cumsum(moved) / sum(moved), DOTTED
        _ends(ax, at, write(change.before), write(change.after))
    else:
        span = feature.range if np.isfinite(feature.range).all() else feature.span
        places, style = _track(ax, at, span, stages, lambda end: write(feature.decode(end))), BAR
    for start, end, colour in ((places[0], places[1], EFFECT), (places[1], places[2], ACTION)):
        if start != end:
            ax.plot([start, end], [at, at], color=colour, **style)
            ax.plot(end, at, ">" if end > start else "<", color=colour, markersize=9, zorder=3)
    ax.plot(places[0], at, "o", **DOT)
    if not (by_effect and change.kind == "direct"):
        del values[1]
    note = f"cost {rounded(change.cost)}" if change.kind == "direct" else f"by {short(change.rule)}"
    canvas.remark(ax, at, " → ".join(_cut(write(value)) for value in values) + f"\n{note}")


def _tracks(ax: Axes, names: list[str]) -> None:
    canvas.name_lines(ax, names)
    ax.set(xlim=(-0.03, 1.03), xticks=[])


def _track(
    ax: Axes, at: int, span: Iterable[float], values: np.ndarray, write: Callable[[Any], str]
) -> np.ndarray:
    """Draws a track with its ends, and gives the place of each value on it, from 0 to 1."""
    ends = np.array([*span, *values], dtype=float)
    low, high = ends[np.isfinite(ends)].min(), ends[np.isfinite(ends)].max()
    ax.plot([0, 1], [at, at], color=TRACK, **BAR)
    _ends(ax, at, write(low), write(high))
    return (np.clip(values, low, high) - low) / (high - low or 1.0)


def _ends(ax: Axes, at: int, left: str, right: str) -> None:
    _under(ax, at, 0, _cut(left))
    _under(ax, at, 1, _cut(right), "right")


def _under(ax: Axes, at: int, place: float, text: str, side: str = "left") -> None:
    ax.text(place, at + 0.17, text, ha=side, va="top", fontsize=7.5, color=FAINT, **LITERAL)


def _cut(text: str) -> str:
    return short(text, LONGEST_VALUE)
