"""`c3g learn`."""

from __future__ import annotations

from argparse import Namespace

import pandas as pd

from c3g.cli.output import note, opened
from c3g.cli.table import Table
from c3g.errors import C3GError
from c3g.learn.fold import learn_rules
from c3g.learn.identifiers import is_identifier
from c3g.models.rules.model import LEARNED, RuleModel
from c3g.results.wording import listed


def learn(options: Namespace) -> None:
    with opened(options.output, [options.data]) as out:
        table = Table(options.data, options, [options.label, *options.ignore, *options.keep])
        for option in ("ignore", "keep", "text"):
            table.require(getattr(options, option), f"--{option}")
        table.require([options.label], "--label")
        features = [name for name in table.names if name not in (options.label, *options.ignore)]
        if not (features and table.size):
            raise C3GError(f"{table.path} needs at least one row, and one column besides the label.")
        padded = [name for name in features if table.columns[name].padded]
        for name in padded:
            table.columns[name].padded = False
        frame = table.whole()
        features = _without_identifiers(frame, features, options.keep)
        if padded := [name for name in padded if name in features and frame[name].dtype.kind in "if"]:
            note(
                f"Read {listed(map(repr, padded))} as numbers, despite leading zeros. For codes, pass --text."
            )
        table.confirm({**dict.fromkeys(features, True), options.label: False})
        labels = frame[options.label]
        if labels.isna().any():
            row = labels.isna().idxmax()
            raise C3GError(f"{table.path}: Row {row} has no {options.label!r}. Add one or drop the row.")
        if labels.dtype.kind == "f":
            raise C3GError(
                f"--label {options.label!r} has decimals, but rules predict classes. Group it first."
            )
        model = RuleModel.from_decisions(learn_rules(frame[features], labels, options.ratio, options.tail))
        print(model, f"{LEARNED} So plans keep a safety margin.", sep="\n", file=out)
    right = (model.predict(frame) == labels).mean()
    note(f"These rules are right on {right:.1%} of the {len(frame):,} rows they learned from.")


def _without_identifiers(frame: pd.DataFrame, features: list[str], keep: list[str]) -> list[str]:
    """A column without a name always goes, since no rule could speak of it."""
    dropped = [
        name for name in features if not name or (name not in keep and is_identifier(name, frame[name]))
    ]
    if not dropped:
        return features
    names = listed(repr(name) if name else "the unnamed first column" for name in dropped)
    verb = "seems" if len(dropped) == 1 else "seem"
    told = f"Left out {names}, which {verb} only to number or name the rows."
    if any(dropped):
        told += " To learn from such a column, pass --keep COLUMN."
    if dropped == features:
        raise C3GError(f"{told} No other column is left to learn from.")
    note(told)
    return [name for name in features if name not in dropped]
