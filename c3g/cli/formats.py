"""The rows of a CSV, Excel or Parquet file as text. CleverCSV finds the separator."""

from __future__ import annotations

import codecs
import csv
import gzip
import io
from argparse import Namespace
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeAlias
from zipfile import ZipFile

import pandas as pd

from c3g.cli.output import note
from c3g.errors import C3GError

Line: TypeAlias = tuple[int, list[str]]  # the line that a row starts on, and its cells


class FileRows:
    """The file is read once, so it may be a pipe."""

    def __init__(self, path: Path, options: Namespace) -> None:
        self.path, self.sep, self._options = path, options.sep or ",", options

    def __iter__(self) -> Iterator[Line]:
        suffix = self.path.suffix.lower()
        with self.path.open("rb") as file:
            try:
                yield from {".xlsx": self._excel, ".parquet": self._parquet}.get(suffix, self._text)(file)
            except UnicodeError:
                raise C3GError(
                    f"{self.path} is not {self._options.encoding or 'UTF-8'} text. Pass its --encoding, such "
                    "as cp1252 for Excel's CSV in Western Europe, or save it as .xlsx or as CSV in UTF-8."
                ) from None
            except Exception as error:  # each library has errors of its own
                raise C3GError(f"{self.path} cannot be read. {error}") from None

    def _text(self, file: Any) -> Iterator[Line]:
        unpack: Any = {".gz": gzip.open, ".zip": _only_member}.get(self.path.suffix.lower())
        file, skip = unpack(file) if unpack else file, self._options.skip or 0
        is_marked = file.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
        with io.TextIOWrapper(file, "utf-16" if is_marked else self._options.encoding or "utf-8-sig") as text:
            head = [line.lstrip("\ufeff") for line in islice(text, skip, skip + 50)]
            if head and head[0].count("\0") > 1:  # UTF-16 without its mark
                raise UnicodeError
            self.sep = self._options.sep or _separator("".join(head)[:20_000])
            yield from _csv_rows(chain(head, text), self.sep, skip)

    def _excel(self, file: Any) -> Iterable[Line]:
        sheets = pd.read_excel(file, None, header=None, dtype=object, na_filter=False, engine="openpyxl")
        tables = [name for name, sheet in sheets.items() if sheet.shape[1] > 1] or list(sheets)
        name = self._options.sheet
        if name not in sheets:
            if len(tables) > 1:
                raise ValueError(f"Choose one of its sheets with --sheet: {', '.join(map(repr, sheets))}.")
            name = tables[0]
            if len(sheets) > 1:
                note(f"{self.path}: Read the sheet {name!r}, since no other holds a table.")
        cells = sheets[name].fillna("#N/A").map(self._spelt)  # only a formula's error is missing to pandas
        return islice(enumerate(cells.to_numpy().tolist(), 1), self._options.skip, None)

    def _parquet(self, file: Any) -> Iterator[Line]:
        try:
            import pyarrow.parquet
        except ImportError:
            raise ImportError("That needs pyarrow: pip install 'c3g[parquet]'") from None
        table = pyarrow.parquet.ParquetFile(file)
        batches = (zip(*map(self._column, batch), strict=True) for batch in table.iter_batches(10_000))
        return enumerate(map(list, chain([table.schema_arrow.names], chain.from_iterable(batches))), 1)

    def _column(self, array: Any) -> list[str]:
        """Arrow writes a float32 as its shortest decimal."""
        array = array.cast("string").cast("float64") if array.type == "float32" else array
        return list(map(self._spelt, array.to_pylist()))

    def _spelt(self, cell: Any) -> str:
        if isinstance(cell, float | Decimal):
            return str(cell).replace(".", self._options.decimal or ".")
        return "" if cell is None else str(cell)


def _csv_rows(lines: Iterable[str], sep: str, skipped: int) -> Iterator[Line]:
    """A quote that is left open swallows the empty line that is added at the end, or overfills its cell."""
    reader = csv.reader(chain(lines, ["\n"]), delimiter=sep, skipinitialspace=True)
    start = following = skipped + 1
    try:
        for row in reader:
            start, following = following, skipped + reader.line_num + 1
            yield start, row
    except csv.Error as error:
        raise ValueError(f"Line {following}: {error}. Is a quote left open there?") from None
    if row:
        raise ValueError(f"A quote is left open in line {start}.")


def _only_member(file: Any) -> Any:
    archive = ZipFile(file)
    names = [name for name in archive.namelist() if not name.startswith("__MACOSX/") and name[-1] != "/"]
    if len(names) != 1:
        raise ValueError(f"It holds {len(names)} files. Unpack the one to read.")
    return archive.open(names[0])


def _separator(sample: str) -> str:
    if sample.startswith("sep="):  # as Excel has it
        return sample[4:5] or ","
    if set(sample).isdisjoint(";\t|"):
        return ","
    from clevercsv import Detector

    dialect = Detector().detect(sample, delimiters=list(",;\t|"))
    return (dialect and dialect.delimiter) or ","
