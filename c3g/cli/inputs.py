"""From a question's options to an Explainer, a target and rows."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import pandas as pd

from c3g.cli.mentions import mentioned
from c3g.cli.table import Table
from c3g.errors import C3GError
from c3g.explainer import Explainer
from c3g.language.rules import Rules
from c3g.models.files.reading import read_model
from c3g.models.targets import Between, Probability
from c3g.results.wording import counted
from c3g.solve.bound_model import BoundModel


@dataclass(frozen=True)
class Inputs:
    explainer: Explainer
    target: Any
    rows: Table
    chosen: Sequence[int] | None  # row numbers

    @property
    def size(self) -> int:
        return len(set(self.chosen)) if self.chosen else self.rows.size

    def batches(self) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
        """The rows as they are written, and as values."""
        for chunk in self.rows.chunks():
            cells = chunk[chunk.index.isin(self.chosen)] if self.chosen else chunk
            if len(cells) or not self.chosen:
                yield cells, self.rows.typed(cells)


def read_inputs(options: Namespace, whole_data: bool = False) -> Inputs:
    explainer, rows = read_explainer(options, whole_data)
    assert rows is not None
    rows.require([options.id] if options.id else [], "--id")
    if options.row and max(options.row) > rows.size:
        raise C3GError(f"--row is {max(options.row)}, but {rows.path} has {counted(rows.size, 'row')}.")
    return Inputs(explainer, read_target(options, explainer), rows, options.row)


def read_explainer(options: Namespace, whole_data: bool = False) -> tuple[Explainer, Table | None]:
    """The model and the rules come first, so that a slip in them does not wait for a long file.

    Drafting rules, ranking reasons and finding medians need the `whole_data`, for which nothing can stand in.
    """
    model = read_model(options.model, options.otherwise)
    rules = [Rules.read(path) for path in options.rules]
    for path, each in zip(options.rules, rules, strict=True):
        if not str(each).strip():
            raise C3GError(f"{path} is empty. To ask without rules, leave it out.")
    whole_data |= options.cost in ("mad", "percentile")
    whole_data |= any(each.kind == "fillable" for file in rules for each in file.declarations)
    given = [*options.immutable, *options.ranges, *options.weights]
    spellings = [*mentioned([model], rules, exact=True), *given, *_columns_asked(options)]
    data = Table(options.data, options, spellings) if options.data else None
    rows = Table(options.rows, options, spellings, data) if options.rows else None
    tables, data = [table for table in (data, rows) if table], data or rows
    if data:
        data.require(options.text, "--text")
    with ExitStack() as stack:
        for table in tables:
            stack.enter_context(table.blamed([*mentioned([model], rules), *given]))
        frame = None if data is None else data.whole() if whole_data else data.as_data()
        explainer = Explainer(
            model,
            frame,
            rules=rules,
            cost=options.cost,
            immutable=options.immutable,
            ranges=options.ranges,
            weights=None if "max_changes" in options else options.weights,  # a search takes them itself
        )
        is_number = numbers_read(explainer._binder.bound_model)
    for table in tables:
        table.confirm(is_number)
    return explainer, rows


def numbers_read(bound: BoundModel) -> dict[str, bool]:
    """Each column that the model or a rule reads, and whether it is read as a number."""
    features = (bound.causal.features[position] for position in bound.relevant)
    return {feature.name: feature.categories is None for feature in features}


def _columns_asked(options: Namespace) -> list[str]:
    one = (getattr(options, option, None) for option in ("id", "maximize", "minimize"))
    return [*filter(None, one), *(getattr(options, "actionable", None) or getattr(options, "features", ()))]


def read_target(options: Namespace, explainer: Explainer) -> Any:
    model = explainer._binder.bound_model.imported
    low, high = options.at_least, options.at_most
    bounded = (low, high) != (None, None)
    if model.regressor:
        if options.target or not bounded:
            raise C3GError("The model predicts a number, so pass --at-least or --at-most, and no --target.")
        return Between(low, high)
    labels = [_label(text, model.classes or ()) for text in options.target or ()]
    if not bounded:
        return labels or None
    if len(labels) != 1:
        raise C3GError("--at-least and --at-most bound the probability of one label. Name it with --target.")
    return Probability(labels[0], low or 0.0, 1.0 if high is None else high)


def _label(text: str, labels: Sequence[Any]) -> Any:
    """The model's label that `text` spells, which may be a number or a truth value."""
    spelt = {str(label).lower(): label for label in labels if not isinstance(label, str)}
    return text if text in labels else spelt.get(text.lower(), text)
