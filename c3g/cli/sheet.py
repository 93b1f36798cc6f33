"""A CSV file as chunks of text cells."""

from __future__ import annotations

import csv
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from c3g.errors import C3GError, did_you_mean

CHUNK_CELLS = 2_000_000
OTHER_LAYOUT = (
    "If another mark parts the cells, pass it, as in --sep ';' or --sep tab. "
    "If N lines stand above the column names, pass --skip N."
)


class Sheet:
    """Rows are numbered from 1, below the column names. Empty rows do not count."""

    def __init__(self, path: Path, options: Namespace) -> None:
        self.path, self._options = path, options
        if path.exists() and not path.is_file():
            raise C3GError(f"{path} is read more than once, so it must be a file, not a folder or a pipe.")
        try:
            self._header, self._first, self.size, used = self._measure()
        except UnicodeError:
            encoding = options.encoding.removesuffix("-sig").upper()
            raise C3GError(
                f"{path} is not {encoding} text. Pass its --encoding, such as utf-16 or cp1252, "
                "or save it as CSV in UTF-8."
            ) from None
        except LookupError:
            raise C3GError(f"--encoding {options.encoding} is not known. Try utf-16 or cp1252.") from None
        self._kept = [position for position, name in enumerate(self._header) if name or position in used]
        self.names = [self._header[position] for position in self._kept]
        self._check_names()
        self.chunk_rows = max(1, CHUNK_CELLS // len(self.names))

    def chunks(self) -> Iterator[pd.DataFrame]:
        """At least one, even of a file without rows."""
        done = 0
        with self.path.open(encoding=self._options.encoding) as file:
            for _ in range(self._first):
                file.readline()
            for chunk in (
                pd.read_csv(
                    file,
                    sep=self._options.sep,
                    names=range(len(self._header)),
                    index_col=False,
                    usecols=self._kept,
                    dtype=object,
                    na_filter=False,
                    skipinitialspace=True,
                    chunksize=self.chunk_rows,
                )
                if self.size
                else ()
            ):
                empty = chunk
                for position in self._kept:
                    empty = empty[[not cell.strip() for cell in empty[position].tolist()]]
                    if empty.empty:
                        break
                chunk = chunk.drop(index=empty.index).set_axis(self.names, axis=1)
                if len(chunk):
                    yield chunk.set_axis(pd.RangeIndex(done + 1, done + 1 + len(chunk)))
                done += len(chunk)
        if not done:
            yield pd.DataFrame(columns=self.names, dtype=object)

    def require(self, names: Iterable[str], option: str) -> None:
        for name in names:
            if name not in self.names:
                raise C3GError(
                    f"{option} names {name!r}, which is no column of {self.path}."
                    f"{did_you_mean(name, self.names)}"
                )

    def _measure(self) -> tuple[list[str], int, int, set[int]]:
        """The names, the lines up to them, the number of rows, and the unnamed columns that hold something.

        pandas pads a short row in silence, so the cells of each row are counted here.
        """
        options, size, used = self._options, 0, set()
        with self.path.open(encoding=options.encoding) as file:
            for _ in zip(range(options.skip), file, strict=False):
                pass
            reader = csv.reader(file, delimiter=options.sep, skipinitialspace=True)
            rows = (row for row in reader if any(map(str.strip, row)))
            try:
                header = [name.strip(" \t\n\u00a0\ufeff") for name in next(rows, [])]
                first = options.skip + reader.line_num
                if "\0" in "".join(header):
                    raise UnicodeError
                unnamed = [position for position, name in enumerate(header) if not name]
                named = len(header) - next((i for i, name in enumerate(header[::-1]) if name), 0)
                for row in rows:
                    if len(row) < named or (len(row) > len(header) and "".join(row[len(header) :]).strip()):
                        raise C3GError(
                            f"{self.path}:{options.skip + reader.line_num}: This row has {len(row)} cell(s), "
                            f"but line {first} names {named} column(s). "
                            + ("Correct or remove it." if size and named > 1 else OTHER_LAYOUT)
                        )
                    if unnamed:
                        used.update(p for p in unnamed if p < len(row) and row[p].strip())
                    size += 1
            except csv.Error as error:
                line = options.skip + reader.line_num
                raise C3GError(f"{self.path}:{line}: {error}. Is a quote left open above?") from None
        return header, first, size, used

    def _check_names(self) -> None:
        if not self.names:
            raise C3GError(f"{self.path} is empty. Its first line must name the columns.")
        place = f"{self.path}:{self._first}"
        if len(self.names) == 1 and set(self.names[0]) & set(",;\t|"):
            raise C3GError(
                f"{place}: This line names a single column, {self.names[0][:60]!r}. {OTHER_LAYOUT}"
            )
        # pandas and R leave the first name empty, above the index.
        if "" in self.names[1:]:
            position = self._kept[self.names.index("", 1)] + 1
            raise C3GError(f"{place}: Column {position} has values but no name. Name it. {OTHER_LAYOUT}")
        name, times = Counter(self.names).most_common(1)[0]
        if times > 1:
            raise C3GError(f"{place}: The column {name!r} stands {times} times. Rename or drop the others.")
