"""The table in a file, without what stands above and below it, as chunks of text cells."""

from __future__ import annotations

import pickle
import re
import weakref
from argparse import Namespace
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from tempfile import SpooledTemporaryFile
from unicodedata import normalize

import numpy as np
import pandas as pd

from c3g.cli.formats import FileRows
from c3g.cli.notation import looks_like_number
from c3g.cli.output import note
from c3g.errors import C3GError, did_you_mean
from c3g.results.wording import counted

CHUNK_CELLS = 2_000_000
SAMPLE_ROWS = 500
TOTAL = re.compile(r"\s*(grand )?(totals?|sum):?\s*", re.IGNORECASE)
OTHER_LAYOUT = "Pass --sep if another mark separates the cells, or --skip N if N lines stand above the names."


class Sheet:
    """Rows are numbered from 1, below the column names. Empty rows do not count.

    A column takes its name from `spellings` where the two differ only in letter case.
    """

    def __init__(self, path: Path, options: Namespace, spellings: Collection[str] = ()) -> None:
        self.path, self._options, self.size = path, options, 0
        file = FileRows(path, options)
        rows = ((line, row) for line, row in file if any(map(str.strip, row)))
        top = self._below_header(list(islice(rows, SAMPLE_ROWS)))
        self.sep, self.sample = file.sep, {cell.strip() for _, row in top for cell in row}
        self.chunk_rows = max(1, CHUNK_CELLS // len(self._header))
        # Reading the chunks back is much quicker than parsing the file again.
        self._store, self._places = SpooledTemporaryFile(8 * CHUNK_CELLS), list[int]()  # noqa: SIM115
        weakref.finalize(self, self._store.close)
        self._kept = {position for position, name in enumerate(self._header) if name}
        body = self._body(chain(top, rows))
        while self._add_chunk(islice(body, self.chunk_rows)) == self.chunk_rows:
            pass
        self.written = [self._header[position] for position in sorted(self._kept)]
        self.names = _respelt(self.written, spellings)

    def chunks(self) -> Iterator[pd.DataFrame]:
        """At least one, even of a file without rows."""
        for number, place in enumerate(self._places):
            self._store.seek(place)
            cells = pickle.load(self._store)[:, sorted(self._kept)]
            yield pd.DataFrame(
                cells, number * self.chunk_rows + 1 + np.arange(len(cells)), self.names, object
            )

    def require(self, names: Iterable[str], option: str) -> None:
        for name in names:
            if name not in self.names:
                raise C3GError(
                    f"{option} names {name!r}, which is not a column of {self.path}."
                    f"{did_you_mean(name, self.names)}"
                )

    def _below_header(self, rows: list[tuple[int, list[str]]]) -> list[tuple[int, list[str]]]:
        """Finds the column names. A row that reaches across at most half of the table is a title."""
        if not rows:
            raise C3GError(f"{self.path} is empty. Its first line must name the columns.")
        given, start = self._options.names, 0
        usual = np.quantile([_extent(row) for _, row in rows], 0.75) if self._options.skip is None else 0
        while 2 * _extent(rows[start][1]) <= usual and len(rows[start][1]) != len(given):
            start += 1
        (self._line, self._first), body = rows[start], rows[start + 1 :]
        place = f"{self.path}:{self._line}"
        if start:
            note(f"{place}: The table starts here. Left out {counted(start, 'line')} above.")
        names = [normalize("NFC", name).strip() for name in self._first[: _extent(self._first)]]
        if given and [name.casefold() for name in names] != [name.casefold() for name in given]:
            names, body, self._first = given, rows[start:], given
        elif self._options.skip is None and _are_values(names, [r for _, r in body if r != self._first]):
            raise C3GError(
                f"{place}: This line seems to hold values, so the columns have no names. Give them with "
                f"--names COLUMN..., or pass --skip {self._line - 1} if these are the names."
            )
        name, times = Counter(filter(None, names)).most_common(1)[0]
        if times > 1:
            raise C3GError(f"{place}: {times} columns are named {name!r}. Rename or drop all but one.")
        if len(names) == 1 and not self._options.sep and re.search("[,;\t|]| .* ", name):
            raise C3GError(f"{place}: This line names a single column, {name[:40]!r}. {OTHER_LAYOUT}")
        self._header = names
        return body

    def _body(self, rows: Iterable[tuple[int, list[str]]]) -> Iterator[list[str]]:
        """What looks like a note or a total is held back, until a row of the table follows it."""
        width, held = len(self._header), list[tuple[int, list[str]]]()
        may_total = self._header[0] not in self._options.text
        for line, row in rows:
            held.append((line, row))
            is_lone = width > 2 and not any(row[1:]) and not looks_like_number(row[0])
            if len(row) < width or is_lone or (may_total and TOTAL.fullmatch(row[0] or row[width > 1])):
                continue
            for line, row in held:
                if len(row) != width and (len(row) < width or _extent(row) > width):
                    raise self._other_width(line, row, f"Correct or remove it. {OTHER_LAYOUT}")
                if row == self._first:
                    raise C3GError(f"{self.path}:{line}: This row repeats the column names. Remove it.")
                yield row[:width]
            held.clear()
        if held:
            self._leave_out(held)

    def _leave_out(self, footer: list[tuple[int, list[str]]]) -> None:
        (line, row), advice = footer[0], "If the table ends above it, pass --skip-footer."
        if self._options.skip_footer:
            note(f"{self.path}:{line}: The table ends above. Left out {counted(len(footer), 'line')}.")
        elif len(row) < len(self._header):
            raise self._other_width(line, row, f"Correct or remove it. {advice}")
        else:
            first = next(filter(str.strip, row))[:40]
            raise C3GError(
                f"{self.path}:{line}: This row starts with {first!r}, like a note or a total. {advice}"
            )

    def _other_width(self, line: int, row: list[str], advice: str) -> C3GError:
        names = "--names gives" if self._first is self._options.names else f"line {self._line} names"
        found, named = counted(len(row), "cell"), counted(len(self._header), "column")
        return C3GError(f"{self.path}:{line}: This row has {found}, but {names} {named}. {advice}")

    def _add_chunk(self, rows: Iterable[list[str]]) -> int:
        same = dict[str, str]().setdefault  # equal cells share their memory
        flat = chain.from_iterable(map(same, row, row) for row in rows)
        cells = np.fromiter(flat, object).reshape(-1, len(self._header))
        for position in set(range(len(self._header))) - self._kept:
            if any(map(str.strip, cells[:, position])):
                if position:  # pandas and R leave the first name empty, above the index
                    place = f"{self.path}:{self._line}"
                    raise C3GError(f"{place}: Column {position + 1} has values but no name. {OTHER_LAYOUT}")
                self._kept.add(position)
        if len(cells) or not self._places:
            self._places.append(self._store.tell())
            pickle.dump(cells, self._store)
        self.size += len(cells)
        return len(cells)


def _extent(row: list[str]) -> int:
    """The number of cells up to the last that holds something."""
    return max(position for position, cell in enumerate(row, 1) if cell.strip())


def _are_values(names: list[str], rows: list[list[str]]) -> bool:
    """Whether most names are numbers or recur in their column. Years, or 0, 1, 2, may well be names."""
    digits = [int(name) for name in names if name.isdecimal()]
    aside = {"", *map(str, digits)} if set(np.diff(digits)) == {1} else {""}
    below = {(position, cell.strip()) for row in rows for position, cell in enumerate(row)}
    alike = [
        (p, name) in below or looks_like_number(name) for p, name in enumerate(names) if name not in aside
    ]
    return 2 * sum(alike) > len(alike)


def _respelt(names: list[str], spellings: Collection[str]) -> list[str]:
    wanted = {each.casefold(): each for each in reversed(list(spellings)) if each not in names}
    times = Counter(map(str.casefold, names))
    return [
        name if name in spellings or times[name.casefold()] > 1 else wanted.get(name.casefold(), name)
        for name in names
    ]
