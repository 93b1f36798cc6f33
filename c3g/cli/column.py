"""What one column of a file holds, learned a chunk at a time in bounded memory."""

from __future__ import annotations

import re
from argparse import Namespace
from collections import Counter
from itertools import filterfalse
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from c3g.causal.resolution import needing_more_decimals, sample_of
from c3g.cli.notation import UNIT, Notation, looks_like_number
from c3g.language.unknown import AMONG_NUMBERS, IN_ANY_COLUMN

MOST_VALUES = 50_000  # distinct values that are counted
TRUTHS = {"true": True, "false": False}
PADDED = re.compile(r"^0\d+$", re.MULTILINE)  # a code such as 007, unless something reads it as an amount
ACCOUNT = re.compile(r"^\d{16,}$", re.MULTILINE)  # more digits than a float holds


class Column:
    """It holds numbers if every cell of the whole file is one; likewise true and false; else text."""

    def __init__(self, name: str, notation: Notation, options: Namespace) -> None:
        self.name, self._notation, self._as_spelt = name, notation, name in options.text
        self.counts: Counter[str] = Counter()
        self.units: set[str] = set()  # such as $ and %; "" for a number without one
        self.padded = False
        marks = options.missing or (IN_ANY_COLUMN if self._as_spelt else AMONG_NUMBERS)
        self._missing = {"", *(mark.strip().lower() for mark in marks)}
        self._words_for_missing: set[str] | None = None if options.missing else set()
        self._numbers = self._truths = not self._as_spelt
        self._whole = True
        self._landmarks = np.empty(0)
        self._stray: tuple[int, str] | None = None  # the first row and cell that is no number
        self._ambiguous: str | None = None
        self._known: Counter[str] = Counter()  # the values in the file of data

    def add(self, cells: pd.Series) -> None:
        codes, texts = self._distinct(cells)
        present = [text for text in texts if text is not None]
        if len(present) < len(texts) and self._words_for_missing is not None:
            marks = cells[np.array([text is None for text in texts])[codes]].unique()
            self._words_for_missing |= set(map(str.strip, marks)) - IN_ANY_COLUMN
        if not self._stray and (stray := next(filterfalse(self._notation.is_number, present), None)):
            self._stray = cells.index[np.argmax(codes == texts.index(stray))], stray
        self._truths = self._truths and all(text.lower() in TRUTHS for text in present)
        lines = "\n".join(present)
        self._numbers = self._numbers and not self._stray and not ACCOUNT.search(lines)
        if self._numbers:
            numbers, units = self._notation.parse(present), UNIT.findall(lines)
            are_whole = (numbers == np.trunc(numbers)) & (np.abs(numbers) < 2**53)
            self._whole &= len(present) == len(texts) and bool(are_whole.all())
            self._landmarks = _landmarks(np.concatenate([self._landmarks, numbers]))
            self.units.update(units, [""] if len(units) < np.count_nonzero(numbers) else [])
            self.padded = self.padded or bool(PADDED.search(lines))
            self._ambiguous = self._ambiguous or self._notation.first_ambiguous(present)
        if not self.has_many_values:
            for text, count in zip(texts, np.bincount(codes).tolist(), strict=True):
                if text is not None:
                    self.counts[text] += count

    @property
    def holds_text(self) -> bool:
        return self.padded or not (self._numbers or self._truths)

    @property
    def has_many_values(self) -> bool:
        return len(self.counts) > MOST_VALUES

    def follow(self, data: Column) -> None:
        """A few rows may hold only digits in a column that the data shows to be text."""
        self._known = data.counts
        if data.holds_text and data._numbers:
            self.padded = True
        elif data.holds_text:
            self._numbers = self._truths = False

    def typed(self, cells: pd.Series) -> pd.Series:
        codes, texts = self._distinct(cells)
        return pd.Series(self._values(texts)[codes], cells.index, dtype=object if self.holds_text else None)

    def stand_in(self) -> np.ndarray | None:
        """Few values with the column's ends, decimals, categories and order of frequency, commonest first.

        None for text with too many values.
        """
        if self.has_many_values:
            return self._landmarks.astype(int if self._whole else float) if self._numbers else None
        values = self._values(list(self.counts))
        counts = pd.Series(list(self.counts.values()), pd.Index(values, dtype=object)).groupby(level=0).sum()
        ranks = counts.rank(method="dense").astype(int).to_dict()
        ordered = sorted(ranks, key=lambda value: (-ranks[value], str(value)))
        return np.repeat(np.array(ordered, values.dtype), [ranks[value] for value in ordered])

    def doubt(self) -> str | None:
        """What may be misread, and the option that settles it."""
        keep = f"--text {self.name!r}"
        if self._as_spelt:
            return None
        if self._numbers and self._ambiguous:
            return (
                f"has {self._ambiguous!r}, where the mark could set off decimals or thousands. "
                "Pass --decimal . or --decimal , to say how the file writes decimals."
            )
        if self._numbers and len(self.units if "%" in self.units else self.units - {""}) > 1:
            units = " and ".join(unit or "no unit" for unit in sorted(self.units, reverse=True))
            return f"has numbers with {units}. Write them all in one unit."
        if self._stray and self._is_nearly_numbers():
            return (
                f"seems to hold numbers, but row {self._stray[0]} has {self._stray[1][:60]!r}. Correct it, "
                "list it under --missing, or say how numbers are written with --decimal and --thousands. "
                f"If the column holds categories, pass {keep}."
            )
        if self._stray and self.holds_text and (word := min(self._words_for_missing or [""])):
            return (
                f"has {word!r} among its words. Pass --missing {word} if that stands for a missing value, "
                f"or {keep} if it is a category."
            )
        spellings: dict[str, str] = {}
        for text in [*self._known, *self.counts] if self.holds_text else ():
            if (other := spellings.setdefault(_gist(text), text)) != text:
                return f"has both {other!r} and {text!r}. Spell them alike, or pass {keep} if they differ."
        return None

    def _is_nearly_numbers(self) -> bool:
        """Whether all cells but one in 50 look like numbers, or all distinct values but one in 10."""
        counts = self.counts + self._known
        others, cells = [n for text, n in counts.items() if not looks_like_number(text)], counts.total()
        return sum(others) <= max(cells > 2, cells / 50) or len(others) <= len(counts) / 10

    def _distinct(self, cells: pd.Series) -> tuple[np.ndarray, list[Any]]:
        """Each cell's position among the distinct ones, and those without their spaces; None for missing."""
        codes, distinct = pd.factorize(cells.to_numpy())
        texts = (normalize("NFC", text).strip() for text in distinct.tolist())
        return codes, [None if text.lower() in self._missing else text for text in texts]

    def _values(self, texts: list[Any]) -> np.ndarray:
        if self._numbers and not self.padded:
            return self._notation.parse([t or "nan" for t in texts]).astype(int if self._whole else float)
        if self._truths:
            texts = [text and TRUTHS[text.lower()] for text in texts]
        return np.array([np.nan if text is None else text for text in texts], object)


def _gist(text: str) -> str:
    """What is left without letter case, letter width, runs of spaces and a final full stop."""
    return " ".join(normalize("NFKC", text).casefold().split()).removesuffix(".")


def _landmarks(numbers: np.ndarray) -> np.ndarray:
    """A few of `numbers` that give the same ends and the same step as all of them."""
    kept = [numbers.min(), numbers.max(), *sample_of(numbers)] if numbers.size else []
    for digits in range(30):
        numbers = needing_more_decimals(numbers, digits)
        kept.extend(numbers[:1])
    return np.unique(kept)
