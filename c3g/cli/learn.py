"""`c3g learn`."""

from __future__ import annotations

import sys
from argparse import Namespace

from c3g.cli.output import opened
from c3g.cli.table import Table
from c3g.errors import C3GError
from c3g.learn.fold import learn_rules
from c3g.models.rules.model import RuleModel


def learn(options: Namespace) -> None:
    with opened(options.output, [options.data]) as out:
        table = Table(options.data, options)
        for option in ("ignore", "text"):
            table.require(getattr(options, option), f"--{option}")
        table.require([options.label], "--label")
        features = [name for name in table.names if name not in (options.label, *options.ignore, "")]
        if not (features and table.size):
            raise C3GError(f"{table.path} needs at least one row, and one column besides the label.")
        table.refuse_doubts([*features, options.label])
        frame = table.whole()
        labels = frame[options.label]
        if labels.isna().any():
            row = labels.isna().idxmax()
            raise C3GError(f"{table.path}: Row {row} has no {options.label!r}. Add one or drop the row.")
        if labels.dtype.kind == "f":
            raise C3GError(
                f"--label {options.label!r} has decimals, but rules predict classes. Group it first."
            )
        model = RuleModel.from_decisions(learn_rules(frame[features], labels, options.ratio, options.tail))
        print(model, file=out)
    right = (model.predict(frame) == labels).mean()
    print(
        f"These rules are right on {right:.1%} of the {len(frame):,} rows they learned from.", file=sys.stderr
    )
