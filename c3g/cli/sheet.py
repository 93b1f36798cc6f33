"""A CSV file as chunks of text cells."""

from __future__ import annotations

import csv
from argparse import Namespace
from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import TextIO
from unicodedata import normalize

import pandas as pd

from c3g.errors import C3GError, did_you_mean
from c3g.results.wording import counted

CHUNK_CELLS = 2_000_000
OTHER_LAYOUT = (
    "If another mark separates the cells, pass it, as in --sep ';' or --sep tab. "
    "If there are N lines above the column names, pass --skip N."
)


class Sheet:
    """Rows are numbered from 1, below the column names. Empty rows do not count."""

    def __init__(self, path: Path, options: Namespace) -> None:
        self.path, self._options = path, options
        if path.exists() and not path.is_file():
            raise C3GError(f"{path} is read more than once, so it must be a file, not a folder or a pipe.")
        with closing(self._rows()) as rows:
            self._header_line, self._header = next(rows, (0, []))
            names = [normalize("NFC", name).strip().lstrip("\ufeff") for name in self._header]
            self._check_names(names)
            self.size, used = self._measure(rows, names)
        self._kept = [position for position, name in enumerate(names) if name or position in used]
        self.names = [names[position] for position in self._kept]
        self.chunk_rows = max(1, CHUNK_CELLS // len(self.names))

    def chunks(self) -> Iterator[pd.DataFrame]:
        """At least one, even of a file without rows."""
        if not self.size:
            yield pd.DataFrame(columns=self.names, dtype=object)
            return
        done = 0
        with self._below(self._header_line) as file:
            for chunk in pd.read_csv(
                file,
                sep=self._options.sep,
                names=range(self._kept[-1] + 1),
                index_col=False,
                usecols=self._kept,
                dtype=object,
                na_filter=False,
                skipinitialspace=True,
                chunksize=self.chunk_rows,
                low_memory=False,
            ):
                chunk = _without_empty_rows(chunk.set_axis(self.names, axis=1))
                if len(chunk):
                    yield chunk.set_axis(pd.RangeIndex(done + 1, done + 1 + len(chunk)))
                done += len(chunk)

    def require(self, names: Iterable[str], option: str) -> None:
        for name in names:
            if name not in self.names:
                raise C3GError(
                    f"{option} names {name!r}, which is not a column of {self.path}."
                    f"{did_you_mean(name, self.names)}"
                )

    @contextmanager
    def _below(self, line: int) -> Iterator[TextIO]:
        encoding = self._options.encoding
        try:
            with self.path.open(encoding=encoding) as file:
                for _ in islice(file, line):
                    pass
                yield file
        except UnicodeError:
            raise self._other_encoding() from None
        except pd.errors.ParserError as error:
            raise C3GError(f"{self.path} cannot be read as CSV. {error}") from None

    def _rows(self) -> Generator[tuple[int, list[str]]]:
        """The rows that hold something, each with the line that it ends on."""
        skip = self._options.skip
        with self._below(skip) as file:
            reader = csv.reader(file, delimiter=self._options.sep, skipinitialspace=True)
            try:
                yield from ((skip + reader.line_num, row) for row in reader if any(map(str.strip, row)))
            except csv.Error as error:
                line = skip + reader.line_num
                raise C3GError(f"{self.path}:{line}: {error}. Is a quote left open above?") from None

    def _measure(self, rows: Iterable[tuple[int, list[str]]], names: list[str]) -> tuple[int, set[int]]:
        """The number of rows, and the unnamed columns that hold something.

        pandas pads or cuts a row in silence, so the cells of each are counted here.
        """
        width = max(position for position, name in enumerate(names) if name) + 1
        unnamed = [position for position in range(width) if not names[position]]
        size, used = 0, set[int]()
        for line, row in rows:
            if len(row) != width and (len(row) < width or "".join(row[width:]).strip()):
                advice = "Correct or remove it." if size and width > 2 else OTHER_LAYOUT
                raise C3GError(
                    f"{self.path}:{line}: This row has {counted(len(row), 'cell')}, but line "
                    f"{self._header_line} names {counted(width, 'column')}. {advice}"
                )
            if row == self._header:
                raise C3GError(f"{self.path}:{line}: This row repeats the column names. Remove it.")
            if unnamed:
                used.update(position for position in unnamed if row[position].strip())
            size += 1
        if used - {0}:  # pandas and R leave the first name empty, above the index
            raise C3GError(
                f"{self.path}:{self._header_line}: Column {max(used) + 1} has values but no name. "
                f"Name it. {OTHER_LAYOUT}"
            )
        return size, used

    def _check_names(self, names: list[str]) -> None:
        place, given = f"{self.path}:{self._header_line}", Counter(filter(None, names))
        if not given:
            raise C3GError(f"{self.path} is empty. Its first line must name the columns.")
        name, times = given.most_common(1)[0]
        if "\0" in name:  # UTF-16 without its mark
            raise self._other_encoding()
        if len(names) == 1 and set(name) & set(",;\t|"):
            raise C3GError(f"{place}: This line names a single column, {name[:40]!r}. {OTHER_LAYOUT}")
        if times > 1:
            raise C3GError(f"{place}: {times} columns are named {name!r}. Rename or drop all but one.")

    def _other_encoding(self) -> C3GError:
        return C3GError(
            f"{self.path} is not {self._options.encoding.removesuffix('-sig').upper()} text. "
            "Pass its --encoding, such as utf-16 or cp1252, or save it as CSV in UTF-8."
        )


def _without_empty_rows(chunk: pd.DataFrame) -> pd.DataFrame:
    empty = chunk
    for name in chunk.columns:
        empty = empty[[not cell.strip() for cell in empty[name].tolist()]]
        if empty.empty:
            return chunk
    return chunk.drop(index=empty.index)
