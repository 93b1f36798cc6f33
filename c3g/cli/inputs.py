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
from c3g.models.forms import Model
from c3g.models.targets import Between, Probability
from c3g.results.wording import counted
from c3g.solve.bound_model import BoundModel


@dataclass(frozen=True)
class Inputs:
    explainer: Explainer
    target: Any
    rows: Table | None
    chosen: Sequence[int] | None  # row numbers

    @property
    def size(self) -> int:
        return len(set(self.chosen)) if self.chosen else self.rows.size if self.rows else 0

    def batches(self) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
        """The rows as they are written, and as values."""
        assert self.rows is not None
        for chunk in self.rows.chunks():
            cells = chunk[chunk.index.isin(self.chosen)] if self.chosen else chunk
            if len(cells) or not self.chosen:
                yield cells, self.rows.typed(cells)


def read_inputs(options: Namespace, drafts: bool = False) -> Inputs:
    """The model and the rules come first, so that a slip in them does not wait for a long file.

    A question that `drafts` rules needs the data's real rows, for which nothing can stand in.
    """
    model = read_model(options.model, options.otherwise)
    rules = [Rules.read(path) for path in options.rules]
    for path, each in zip(options.rules, rules, strict=True):
        if not str(each).strip():
            raise C3GError(f"{path} is empty. To ask without rules, leave it out.")
    ranges = {name: (_number(lo, "--range"), _number(hi, "--range")) for name, lo, hi in options.range}
    weights = {name: _number(weight, "--weight") for name, weight in options.weight}
    given = [*options.immutable, *ranges, *weights, *(getattr(options, "actionable", None) or ())]
    spellings = [*mentioned([model], rules, exact=True), *given, *filter(None, [options.id])]
    data = Table(options.data, options, spellings) if options.data else None
    rows = Table(options.rows, options, spellings, data) if options.rows else None
    tables, data = [table for table in (data, rows) if table], data or rows
    _check_rows(rows, options)
    if data:
        data.require(options.text, "--text")

    with ExitStack() as stack:
        for table in tables:
            stack.enter_context(table.blamed([*mentioned([model], rules), *given]))
        # A median needs every value.
        medians = options.cost == "mad" or any(d.kind == "fillable" for r in rules for d in r.declarations)
        explainer = Explainer(
            model,
            None if data is None else data.whole() if medians or drafts else data.as_data(),
            rules=rules,
            cost=options.cost,
            immutable=options.immutable,
            ranges=ranges,
            weights=weights,
        )
        bound = explainer._binder.bound_model
    for table in tables:
        table.confirm(numbers_read(bound))
    return Inputs(explainer, _target(options, bound.imported), rows, options.row)


def numbers_read(bound: BoundModel) -> dict[str, bool]:
    """Each column that the model or a rule reads, and whether it is read as a number."""
    features = (bound.causal.features[position] for position in bound.relevant)
    return {feature.name: feature.categories is None for feature in features}


def _check_rows(rows: Table | None, options: Namespace) -> None:
    if rows is None:
        if options.row or options.id:
            raise C3GError("--row and --id need a file of rows.")
        return
    rows.require([options.id] if options.id else [], "--id")
    if options.row and max(options.row) > rows.size:
        raise C3GError(f"--row is {max(options.row)}, but {rows.path} has {counted(rows.size, 'row')}.")


def _target(options: Namespace, model: Model) -> Any:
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


def _number(text: str, option: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise C3GError(f"{option} takes a column and then numbers such as 1500.5, not {text!r}.") from None
