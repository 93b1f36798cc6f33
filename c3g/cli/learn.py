"""`c3g learn`."""

from __future__ import annotations

import sys
from argparse import Namespace

import pandas as pd

from c3g.cli.output import opened
from c3g.cli.table import Table
from c3g.errors import C3GError
from c3g.learn.fold import learn_rules
from c3g.learn.identifiers import is_identifier
from c3g.models.rules.model import LEARNED, RuleModel
from c3g.results.wording import listed


def learn(options: Namespace) -> None:
    with opened(options.output, [options.data]) as out:
        table = Table(options.data, options)
        for option in ("ignore", "keep", "text"):
            table.require(getattr(options, option), f"--{option}")
        table.require([options.label], "--label")
        features = [name for name in table.names if name not in (options.label, *options.ignore)]
        if not (features and table.size):
            raise C3GError(f"{table.path} needs at least one row, and one column besides the label.")
        frame = table.whole()
        features = _without_identifiers(frame, features, options.keep)
        table.refuse_doubts([*features, options.label])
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
    print(
        f"These rules are right on {right:.1%} of the {len(frame):,} rows they learned from.", file=sys.stderr
    )


def _without_identifiers(frame: pd.DataFrame, features: list[str], keep: list[str]) -> list[str]:
    """A column without a name always goes, since no rule could speak of it."""
    dropped = [
        name for name in features if not name or (name not in keep and is_identifier(name, frame[name]))
    ]
    if not dropped:
        return features
    names = listed(repr(name) if name else "the unnamed first column" for name in dropped)
    verb = "seems" if len(dropped) == 1 else "seem"
    note = f"Left out {names}, which {verb} only to number or name the rows."
    if any(dropped):
        note += " To learn from such a column, pass --keep COLUMN."
    if dropped == features:
        raise C3GError(f"{note} No other column is left to learn from.")
    print(note, file=sys.stderr)
    return [name for name in features if name not in dropped]
