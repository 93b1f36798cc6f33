"""A CSV file as typed frames. Nothing about a column depends on where a chunk ends."""

from __future__ import annotations

import re
from argparse import Namespace
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from c3g.cli.column import MOST_VALUES, Column
from c3g.cli.sheet import Sheet
from c3g.errors import C3GError

TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)


class Table(Sheet):
    def __init__(self, path: Path, options: Namespace) -> None:
        if options.thousands == (options.decimal or "."):
            raise C3GError("--thousands and --decimal must differ. For 1.234,5 pass --decimal , as well.")
        super().__init__(path, options)
        self.columns = {name: Column(name, options) for name in self.names}
        self._reference: Table | None = None
        for chunk in self.chunks():
            for name, column in self.columns.items():
                column.add(chunk[name])
        if self.size:
            self._refuse_totals(chunk.iloc[-1])

    def follow(self, data: Table) -> None:
        """A few rows may hold only digits in a column that the data shows to be text."""
        self._reference = data
        for name in self.columns.keys() & data.columns.keys():
            if data.columns[name].holds_text:
                self.columns[name].read_as_text()

    def typed(self, chunk: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame({name: column.typed(chunk[name]) for name, column in self.columns.items()})

    def whole(self) -> pd.DataFrame:
        return pd.concat(map(self.typed, self.chunks()))

    def as_data(self) -> pd.DataFrame:
        """For an Explainer: the file, or for a long one a short frame that gives the same features."""
        if not self.size:
            raise C3GError(f"{self.path} has no rows, so it cannot serve as --data.")
        if self.size <= self.chunk_rows:
            return self.whole()
        kept = {name: v for name, column in self.columns.items() if (v := column.stand_in()) is not None}
        size = max(map(len, kept.values()), default=0)
        return pd.DataFrame(
            {
                name: np.pad(values, (size - len(values), 0), "edge")
                if len(values)
                else np.full(size, np.nan)
                for name, values in kept.items()
            }
        )

    def refuse_doubts(self, names: Iterable[str]) -> None:
        for name in names:
            known = self._reference.columns.get(name) if self._reference else None
            if name in self.columns and (doubt := self.columns[name].doubt((known and known.counts) or ())):
                raise C3GError(f"{self.path}: {doubt}")

    @contextmanager
    def blamed(self, mentioned: Callable[[], Collection[str]]) -> Iterator[None]:
        """An error gives way to its likely cause: a column that is `mentioned`, and that may be misread."""
        try:
            yield
        except C3GError as error:
            columns = mentioned()
            suspects = [name for name in self.names if name in columns]
            self.refuse_doubts(suspects)
            for name in suspects if self.size > self.chunk_rows else ():
                if self.columns[name].stand_in() is None:
                    raise C3GError(
                        f"{self.path}: The column {name!r} has over {MOST_VALUES:,} categories, "
                        "which is too many for a model or a rule to read."
                    ) from error
            raise

    def _refuse_totals(self, last: pd.Series) -> None:
        name = next(name for name, cell in last.items() if cell.strip())
        column, cell = self.columns[name], last[name].strip()
        if TOTAL.fullmatch(cell) and not column.as_spelt and (column.counts or {}).get(cell, 1) == 1:
            raise C3GError(
                f"{self.path}: The last row starts with {cell!r}, and would distort the costs if it sums "
                f"the others. Remove it, or pass --text {name!r} if it is a row like any other."
            )
