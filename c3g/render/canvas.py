"""What all pictures share. No figure is registered with pyplot, and no setting of matplotlib is touched."""

from __future__ import annotations

from collections.abc import Iterable
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from c3g.errors import C3GError

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

ACTION, EFFECT, INK, FAINT, TRACK = "#1f63a8", "#c96a0a", "#22272e", "#667080", "#dde1e6"
REFUSAL = "#b3362c"
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}  # "$" in a name starts no formula
TITLE: dict[str, Any] = {"fontsize": 11, "fontweight": "bold", "color": INK, **LITERAL}
WIDTH = 8.0  # inches
LONGEST_NAME = 40


def available() -> bool:
    return find_spec("matplotlib") is not None


def figure(given: Figure | None, title: str, height: float, width: float = WIDTH) -> Figure:
    if given is None:
        if not available():
            raise C3GError("Plots need matplotlib. Install it with `pip install 'c3g[plot]'`.")
        from c3g.render.picture import Picture

        given = Picture((width, height))
        given.set_layout_engine("constrained", w_pad=0.1, h_pad=0.07)
    elif not hasattr(given, "subfigures"):
        raise C3GError(f"`figure` must be a matplotlib Figure, not {type(given).__name__}.")
    given.suptitle(title, x=0.012, ha="left", **TITLE)
    return given


def axes(given: Axes | None, title: str, height: float) -> Axes:
    if given is None:
        return figure(None, title, height).subplots()
    if not hasattr(given, "barh"):
        raise C3GError(f"`ax` must be a matplotlib Axes, not {type(given).__name__}.")
    given.set_title(title, loc="left", **TITLE)
    return given


def figure_of(ax: Axes) -> Figure:
    owner: Any = ax.figure
    return owner.figure  # the whole one, where `ax` is in a subfigure


def short(name: Any, longest: int = LONGEST_NAME) -> str:
    """One printable line. It is cut in the middle, as long names tend to differ at their ends."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    return text if len(text) <= longest else f"{text[: longest // 3]}…{text[longest // 3 + 1 - longest :]}"


def name_lines(ax: Axes, names: Iterable[Any]) -> None:
    """Line 0 is at the top, and the names stand at the left."""
    labels = [short(name) for name in names]
    ax.set_yticks(range(len(labels)), labels, color=INK, **LITERAL)
    ax.set_ylim(max(len(labels), 1) - 0.4, -0.6)
    ax.tick_params(length=0, labelsize=9.5)
    ax.tick_params(axis="x", labelcolor=FAINT, labelsize=9)
    ax.spines[:].set_visible(False)
    ax.set_axisbelow(True)


def heading(ax: Axes, line: int, text: str, colour: str) -> None:
    """A heading over the lines that follow, in a line that has no name."""
    style: dict[str, Any] = {"color": colour, "fontweight": "bold", "fontsize": 9.5, "va": "center"}
    ax.text(0, line + 0.1, text, transform=ax.get_yaxis_transform(), **style, **LITERAL)


def remark(ax: Axes, line: int, text: str) -> None:
    """Words at the right of a line."""
    place = (1, line), (8, 0), ax.get_yaxis_transform(), "offset points"
    ax.annotate(text, *place, va="center", fontsize=9, color=INK, **LITERAL)


def nothing(ax: Axes, text: str) -> Figure:
    ax.text(0, 0.5, text, transform=ax.transAxes, va="center", color=FAINT, **LITERAL)
    ax.set_axis_off()
    return figure_of(ax)
