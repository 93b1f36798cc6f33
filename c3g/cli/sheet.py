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

from c3g.cli.formats import FileRows, Line
from c3g.cli.notation import looks_like_number
from c3g.cli.output import note
from c3g.errors import C3GError, did_you_mean
from c3g.results.wording import counted

CHUNK_CELLS = 2_000_000
SAMPLE_ROWS = 500  # that show where the table starts, and how it writes numbers
LONGEST_FOOTER = 100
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
            numbers = number * self.chunk_rows + 1 + np.arange(len(cells))
            yield pd.DataFrame(cells, numbers, self.names, object)

    def require(self, names: Iterable[str], option: str) -> None:
        for name in names:
            if name not in self.names:
                raise C3GError(
                    f"{option} names {name!r}, which is not a column of {self.path}."
                    f"{did_you_mean(name, self.names)}"
                )

    def _below_header(self, rows: list[Line]) -> list[Line]:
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

    def _body(self, rows: Iterable[Line]) -> Iterator[list[str]]:
        """What looks like a note or a total is held back, until a row of the table follows it."""
        width, held, has_begun = len(self._header), list[Line](), False
        may_total = self._header[0] not in self._options.text
        for line, row in rows:
            held.append((line, row))
            is_lone = width > 2 and not any(row[1:]) and not looks_like_number(row[0])
            is_total = may_total and TOTAL.fullmatch(row[0] or row[1])
            if has_begun and (is_lone or is_total or not _fits(row, width)) and len(held) <= LONGEST_FOOTER:
                continue
            for line, row in held:
                if not _fits(row, width):
                    raise self._misfit(line, row, "" if has_begun else OTHER_LAYOUT)
                if row == self._first:
                    raise C3GError(f"{self.path}:{line}: This row repeats the column names. Remove it.")
                yield row[:width]
            held, has_begun = [], True
        if held and not self._options.skip_footer:
            raise self._misfit(*held[0], "If the table ends above it, pass --skip-footer.")
        if held:
            note(f"{self.path}:{held[0][0]}: The table ends above. Left out {counted(len(held), 'line')}.")

    def _misfit(self, line: int, row: list[str], advice: str) -> C3GError:
        fault = f"has {counted(len(row), 'cell')}, but there are {counted(len(self._header), 'column name')}"
        if _fits(row, len(self._header)):
            fault = f"starts with {(row[0] or row[1])[:40]!r}, like a note or a total"
        return C3GError(f"{self.path}:{line}: This row {fault}. Correct or remove it. {advice}".rstrip())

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


def _fits(row: list[str], width: int) -> bool:
    return len(row) == width or (len(row) > width and _extent(row) <= width)


def _extent(row: list[str]) -> int:
    """The number of cells up to the last that holds something."""
    return max(position for position, cell in enumerate(row, 1) if cell.strip())


def _are_values(names: list[str], rows: list[list[str]]) -> bool:
    """Whether most names are numbers or recur in their column. Years, or 0, 1, 2, may well be names."""
    digits = [int(name) for name in names if name.isdecimal()]
    aside = {"", *map(str, digits)} if set(np.diff(digits)) == {1} else {""}
    below = {(position, cell.strip()) for row in rows for position, cell in enumerate(row)}
    judged = [(position, name) for position, name in enumerate(names) if name not in aside]
    return 2 * sum(cell in below or looks_like_number(cell[1]) for cell in judged) > len(judged)


def _respelt(names: list[str], spellings: Collection[str]) -> list[str]:
    """The first spelling wins. A name stays if something spells it so, or if another differs only in case."""
    wanted = {each.casefold(): each for each in reversed(list(spellings)) if each not in names}
    times = Counter(map(str.casefold, names))
    return [
        name if name in spellings or times[name.casefold()] > 1 else wanted.get(name.casefold(), name)
        for name in names
    ]
