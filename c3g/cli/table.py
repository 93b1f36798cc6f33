"""A CSV file as typed frames. Nothing about a column depends on where a chunk ends."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from c3g.cli.column import MOST_VALUES, Column
from c3g.cli.sheet import Sheet
from c3g.errors import C3GError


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
            if doubt := self._doubt(name):
                raise C3GError(doubt)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """An error about a column also says what was odd about reading it."""
        try:
            yield
        except C3GError as error:
            for name, column in self.columns.items():
                if repr(name) not in str(error):
                    continue
                if (doubt := self._doubt(name)) and doubt not in str(error):
                    error.add_note(doubt)
                elif column.holds_text and column.counts is None and self.size > self.chunk_rows:
                    error.add_note(f"{name!r} has over {MOST_VALUES:,} categories, so it is only passed on.")
            raise

    def _doubt(self, name: str) -> str | None:
        if name not in self.columns:
            return None
        known = self._reference.columns.get(name) if self._reference else None
        doubt = self.columns[name].doubt((known and known.counts) or ())
        return doubt and f"{self.path}: {doubt}"
