"""The answers for many rows."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, overload

import numpy as np
import pandas as pd

from c3g.causal.rows import changed_frame
from c3g.errors import check_count
from c3g.render import cohort_plots, report, tables
from c3g.render.summary import summary_lines
from c3g.results import cohort, reference
from c3g.results.findings import Findings
from c3g.results.wording import Wording
from c3g.views.explanation import Explanation

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Explanations(Sequence[Explanation]):
    """A sequence of Explanation, by position. Its Series and DataFrames keep the input's index."""

    def __init__(self, findings: Findings) -> None:
        self._findings, self._rows = findings, findings.frame

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, position: int) -> Explanation: ...
    @overload
    def __getitem__(self, position: slice) -> list[Explanation]: ...
    def __getitem__(self, position: int | slice) -> Explanation | list[Explanation]:
        chosen = range(len(self))[position]
        return (
            [self[row] for row in chosen]
            if isinstance(chosen, range)
            else Explanation(self._findings, chosen)
        )

    @property
    def rows(self) -> pd.DataFrame:
        """The rows that were asked about."""
        return self._rows.rename(columns=self._findings.causal.labels)

    @property
    def status(self) -> pd.Series:
        return self._column("status")

    @property
    def cost(self) -> pd.Series:
        return self._column("cost")

    @property
    def lower_bound(self) -> pd.Series:
        return self._column("lower_bound")

    @property
    def outcome(self) -> pd.Series:
        """What the model says of each row as it stands."""
        return self._column("outcome")

    @property
    def stability(self) -> pd.Series:
        """For plans, the share of near neighbours that the model accepts. NaN where it was not measured."""
        planning = self._findings.planning
        return pd.Series(planning and planning.stability, self._rows.index, float, "stability", copy=True)

    @property
    def survival(self) -> pd.Series:
        """For plans, the share of the retrained models that accept. NaN where it was not measured."""
        planning = self._findings.planning
        return pd.Series(planning and planning.survival, self._rows.index, float, "survival", copy=True)

    @property
    def states(self) -> pd.DataFrame:
        """A row without an answer keeps its own values."""
        causal, before, after = self._findings.causal, self._findings.before, self._findings.after
        return changed_frame(causal, self._rows, before, after).rename(columns=causal.labels)

    @property
    def changes(self) -> pd.DataFrame:
        """One line for each change, under its row's index."""
        rows, table = self._changes
        return table.set_axis(self._rows.index[rows])

    def summary(self) -> pd.Series:
        """How many rows have each status, the share that has an answer, and what those answers cost.

        Rows that are "already" there count in neither. `share_at_most` adds the "unknown" rows to `share`.
        """
        return cohort.summary(self._findings)

    def by(self, groups: Any, reference_group: Any = None) -> pd.DataFrame:
        """`summary` for each group, with 95% intervals, and ratios to a reference group.

        `groups` is a column name, a list of them, or one value for each row. The reference group is
        by default the one in which most rows need an answer.
        """
        return cohort.by(self._findings, cohort.read_groups(self._rows, groups, "groups"), reference_group)

    def importance(self) -> pd.DataFrame:
        """How often each feature changes, which way and how far: the actions first, then the effects."""
        return cohort.importance(self._findings, self._moves)

    def concordance(self, X: pd.DataFrame, y: Any, label: Any) -> float:
        """The share of changes that head for the median of the rows of `X` whose `y` is `label`."""
        return reference.concordance(self._findings.causal, self._moves, X, y, label)

    def plot_importance(self, top: int = cohort_plots.BARS, ax: Axes | None = None) -> Figure:
        """The `top` commonest actions, and the `top` commonest effects."""
        return cohort_plots.plot_importance(self._findings, self.importance(), top, ax)

    def plot_by(self, groups: Any, figure: Figure | None = None) -> Figure:
        """For each group, the share that has an answer and the spread of its cost."""
        return cohort_plots.plot_by(self._findings, cohort.read_groups(self._rows, groups, "groups"), figure)

    def plot_heatmap(
        self,
        X: pd.DataFrame,
        y: Any,
        label: Any,
        top: int = cohort_plots.HEATMAP_LINES,
        figure: Figure | None = None,
    ) -> Figure:
        """The changed features before and after, beside the class medians, on the scale of class `label`."""
        check_count(top, "top", least=1)
        seen = reference.compare(self._findings, self._moves, X, y, label, top)
        return cohort_plots.plot_heatmap(seen, label, figure)

    def to_dict(self) -> dict[str, Any]:
        return {"answers": [answer.to_dict() for answer in self]}

    def to_html(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        by: Any = None,
        reference_group: Any = None,
        reference: tuple[pd.DataFrame, Any, Any] | None = None,
        columns: str | Iterable[str] | None = None,
        title: str | None = None,
        time_limit: float = 60,
    ) -> str:
        """One self-contained page with the cohort, each row's reasons and plan, and the rules.

        It is also saved to `path`. `by` adds groups, and `reference=(X, y, label)` the heatmap. `columns`
        limits the values listed for each row. `time_limit` is for working out all reasons and plans.
        """
        page = report.page(self._findings, title, by, reference_group, reference, columns, time_limit)
        if path is not None:
            report.save(page, path)
        return page

    def __repr__(self) -> str:
        return "\n".join(summary_lines(self._findings))

    def _repr_html_(self) -> str:
        return tables.cohort_html(repr(self), self.importance(), Wording.of(self._findings.causal))

    @cached_property
    def _moves(self) -> pd.DataFrame:
        return cohort.moves_of(self._findings)

    @cached_property
    def _changes(self) -> tuple[np.ndarray, pd.DataFrame]:
        return cohort.changes_by_row(self._findings)

    def _column(self, name: str) -> pd.Series:
        return pd.Series(getattr(self._findings, name), self._rows.index, name=name, copy=True)
