"""A file as typed frames. Nothing about a column depends on where a chunk ends."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from c3g.cli.column import MOST_VALUES, Column
from c3g.cli.notation import Notation
from c3g.cli.output import note
from c3g.cli.sheet import Sheet
from c3g.errors import C3GError


class Table(Sheet):
    def __init__(
        self, path: Path, options: Namespace, spellings: Collection[str] = (), data: Table | None = None
    ) -> None:
        """Where a few rows leave it open how to read them, the file of `data` decides."""
        if options.thousands == (options.decimal or "."):
            raise C3GError("--thousands and --decimal must differ. For 1.234,5 pass --decimal , as well.")
        super().__init__(path, options, [*spellings, *options.text, *(data.names if data else ())])
        usual = data.notation if data and data.sep == self.sep else None
        self.notation: Notation = Notation.of(self.sample, self.sep, options, usual)
        self.columns: dict[str, Column] = {name: Column(name, self.notation, options) for name in self.names}
        for chunk in self.chunks():
            for name, column in self.columns.items():
                column.add(chunk[name])
        for name, known in data.columns.items() if data else ():
            if name in self.columns:
                self.columns[name].follow(known)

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
        for name in filter(self.columns.__contains__, names):
            if doubt := self.columns[name].doubt():
                raise C3GError(f"{self.path}: The column {name!r} {doubt}")

    def confirm(self, is_number: Mapping[str, bool]) -> None:
        """Settles the columns that are read, as numbers or as categories."""
        self.refuse_doubts(is_number)
        for name, column in self.columns.items():
            column.padded &= not is_number.get(name)
            if is_number.get(name) is False and (units := "".join(column.units)):
                raise C3GError(
                    f"{self.path}: The column {name!r} has numbers with {units}, but is used as categories. "
                    f"Pass --text {name!r}."
                )
            if is_number.get(name) and "%" in column.units:
                note(f"{self.path}: The column {name!r} is read in percent, so 5% is 5.")

    @contextmanager
    def blamed(self, mentioned: Iterable[str]) -> Iterator[None]:
        """An error gives way to its likely cause: a column that is `mentioned`, and that may be misread."""
        try:
            yield
        except C3GError as error:
            wanted = set(map(_letters, mentioned))
            suspects = [name for name in self.names if _letters(name) in wanted]
            self.refuse_doubts(suspects)
            for name in suspects if self.size > self.chunk_rows else ():
                if self.columns[name].holds_text and self.columns[name].has_many_values:
                    raise C3GError(
                        f"{self.path}: The column {name!r} has over {MOST_VALUES:,} categories, "
                        "which is too many for a model or a rule to read."
                    ) from error
            raise


def _letters(name: str) -> str:
    """FOLD and LightGBM change the letter case and the spaces of a name."""
    return "".join(filter(str.isalnum, name.casefold()))
