"""`c3g check`."""

from __future__ import annotations

from argparse import Namespace
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from c3g.causal.effects import is_exception
from c3g.causal.model import CausalModel
from c3g.cli.inputs import numbers_read
from c3g.cli.mentions import mentioned
from c3g.cli.output import opened
from c3g.cli.table import Table
from c3g.language.ground import Effect, Shift, Source
from c3g.language.program import Program
from c3g.language.rules import Rules
from c3g.language.text import Text
from c3g.models.describe import account
from c3g.models.files.reading import read_model
from c3g.models.rules.fold_reader import is_fold
from c3g.models.rules.jrip import is_jrip
from c3g.models.rules.model import RuleModel
from c3g.solve.binder import Binder


def check(options: Namespace) -> None:
    texts = [Text.read(path) for path in options.files if not _is_booster(path)]
    models = [read_model(path) for path in options.files if _is_booster(path)]
    models += [_model(text) for text in texts if _is_model(text)]
    rules = [Rules(text) for text in texts if not _is_model(text)]
    with opened(None) as out:
        if options.data is None:
            print("No errors of form. Pass --data to check names, values and cycles too.", file=out)
            return
        table = Table(options.data, options, mentioned(models, rules, exact=True))
        table.require(options.text, "--text")
        with table.blamed(mentioned(models, rules)):
            data = table.as_data()
            for model in models or [RuleModel.parse("", otherwise=0)]:
                binder = Binder(model, data, rules, [], "l1")
                table.confirm(numbers_read(binder.bound_model))
                if models:
                    print(account(binder.bound_model.imported), file=out)
            counts, first = _count(binder, table)
        if not counts:
            print("No errors.", file=out)
            return
        print(f"No errors. Of {table.size:,} rows, this many break each rule as they stand:", file=out)
        for source in sorted(counts, key=lambda source: (source.file, source.line, source.text)):
            example = f"  (first: row {first[source]})" if source in first else ""
            print(f"{counts[source]:>10,}  {source}  {source.text}{example}", file=out)


def _is_booster(path: Path) -> bool:
    """A .txt file may hold rules, or the trees of LightGBM."""
    if path.suffix.lower() != ".txt":
        return path.suffix.lower() in (".json", ".ubj", ".cbm")
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.readline(10) == "tree\n"


def _is_model(text: Text) -> bool:
    return is_fold(text.content) or is_jrip(text.content) or any(Program(text).of("decision", "otherwise"))


def _model(text: Text) -> RuleModel:
    """FOLD's Prolog leaves the last label to the caller, and any will do here."""
    unstated = is_fold(text.content) and "otherwise(" not in text.content
    return RuleModel.parse(text.content, "otherwise" if unstated else None, text.name)


def _count(binder: Binder, table: Table) -> tuple[Counter[Source], dict[Source, int]]:
    counts: Counter[Source] = Counter()
    first: dict[Source, int] = {}
    for chunk in table.chunks():
        problem, states = binder.bind(table.typed(chunk))
        # A rule with variables has many instances, and a row counts once.
        broken: dict[Source, np.ndarray] = defaultdict(lambda: np.zeros((), bool))
        for source, rows in _breaches(problem.causal, states):
            broken[source] = broken[source] | rows
        for source, rows in broken.items():
            counts[source] += int(rows.sum())
            if rows.any():
                first.setdefault(source, chunk.index[rows.argmax()])
    return counts, first


def _breaches(causal: CausalModel, states: np.ndarray) -> Iterator[tuple[Source, np.ndarray]]:
    untouched = causal.truth(states)
    rules: list[Effect | Shift] = [*causal.rules.effects, *causal.rules.shifts]
    for rule in rules:
        yield rule.source, is_exception(rule, untouched)
    for constraint in causal.rules.constraints:
        yield constraint.source, untouched(constraint.body)
    for feature, values in zip(causal.features, states.T, strict=True):
        for declared in () if feature.is_lever else feature.declared("range"):
            yield declared.source, (values < declared.arguments[0]) | (values > declared.arguments[1])
