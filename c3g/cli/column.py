"""What one column of a CSV file holds, learned a chunk at a time in bounded memory."""

from __future__ import annotations

import re
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from c3g.causal.resolution import needing_more_decimals, sample_of
from c3g.language.unknown import AMONG_NUMBERS, IN_ANY_COLUMN

MOST_VALUES = 50_000  # distinct values that are counted
TRUTHS = {"true": True, "false": False}
# Leading zeros, and more digits than a float holds, mark a code such as an account number.
CODE = re.compile(r"0\d+|\d{16,}")
NUMBER_LIKE = re.compile(r"[-+\u2212(=\"'$€£¥\s]*[.,]?\d[\d.,'\u2019\s]*(?:[eE][-+]?\d+)?[-%)\"$€£¥\s]*")
GROUPED_BY_POINTS = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")


def number_pattern(options: Namespace) -> re.Pattern[str]:
    point, whole = re.escape(options.decimal or "."), "[0-9]+"
    if options.thousands:
        whole = rf"(?:[0-9]+|[0-9]{{1,3}}(?:{re.escape(options.thousands)}[0-9]{{2,3}})*(?<=[0-9]{{3}}))"
    return re.compile(rf"[-+]?(?:{whole}(?:{point}[0-9]*)?|{point}[0-9]+)(?:[eE][-+]?[0-9]+)?")


class Column:
    """It holds numbers if every cell of the whole file is one; likewise true and false; else text."""

    def __init__(self, name: str, options: Namespace) -> None:
        self.name = name
        self.as_spelt = name in options.text
        self.counts: Counter[str] | None = Counter()  # None once there are too many values
        self._options = options
        self._number = number_pattern(options)
        marks = options.missing or (IN_ANY_COLUMN if self.as_spelt else AMONG_NUMBERS)
        self._missing = {"", *(mark.strip().lower() for mark in marks)}
        self._word_for_missing: str | None = None
        self._numbers = self._truths = not self.as_spelt
        self._whole = True
        self._landmarks = np.empty(0)
        self._cells = self._number_like = 0
        self._stray: tuple[int, str] | None = None  # the first row and cell that is no number
        self._points: set[bool] = set()  # for the numbers with a point, whether it may separate thousands

    def add(self, cells: pd.Series) -> None:
        codes, texts = self._distinct(cells)
        counts = np.bincount(codes, minlength=len(texts)).tolist()
        present = [(text, count) for text, count in zip(texts, counts, strict=True) if text is not None]
        if len(present) < len(texts) and not (self._options.missing or self._word_for_missing):
            marks = cells[np.array([text is None for text in texts])[codes]].unique()
            self._word_for_missing = next((m.strip() for m in marks if m.strip() not in IN_ANY_COLUMN), None)
        strays = [(text, count) for text, count in present if not self._number.fullmatch(text)]
        self._cells += sum(count for _, count in present)
        self._number_like += sum(count for _, count in present)
        self._number_like -= sum(count for text, count in strays if not NUMBER_LIKE.fullmatch(text))
        if strays and self._stray is None:
            self._stray = cells.index[np.argmax(codes == texts.index(strays[0][0]))], strays[0][0]
        self._truths = self._truths and all(text.lower() in TRUTHS for text, _ in present)
        self._numbers = self._numbers and not strays and not any(CODE.fullmatch(text) for text, _ in present)
        if self._numbers:
            numbers = self._parse([text for text, _ in present])
            self._whole &= len(present) == len(texts) and bool(
                np.all((numbers == np.trunc(numbers)) & (np.abs(numbers) < 2**53))
            )
            self._landmarks = _landmarks(np.concatenate([self._landmarks, numbers]))
            if self._options.sep == ";" and not self._options.decimal:
                self._points.update(bool(GROUPED_BY_POINTS.fullmatch(t)) for t, _ in present if "." in t)
        if self.counts is not None:
            for text, count in present:
                self.counts[text] += count
            self.counts = self.counts if len(self.counts) <= MOST_VALUES else None

    @property
    def holds_text(self) -> bool:
        return not (self._numbers or self._truths)

    def read_as_text(self) -> None:
        self._numbers = self._truths = False

    def typed(self, cells: pd.Series) -> pd.Series:
        codes, texts = self._distinct(cells)
        return pd.Series(self._values(texts)[codes], cells.index, dtype=object if self.holds_text else None)

    def stand_in(self) -> np.ndarray | None:
        """Few values with the column's ends, decimals, categories and order of frequency, commonest first.

        None for text with too many values.
        """
        if self.counts is None:
            return self._landmarks.astype(int if self._whole else float) if self._numbers else None
        values = self._values(list(self.counts))
        counts = pd.Series(list(self.counts.values()), pd.Index(values, dtype=object)).groupby(level=0).sum()
        ranks = counts.rank(method="dense").astype(int).to_dict()
        ordered = sorted(ranks, key=lambda value: (-ranks[value], str(value)))
        return np.repeat(np.array(ordered, values.dtype), [ranks[value] for value in ordered])

    def doubt(self, also: Iterable[str] = ()) -> str | None:
        """What may be misread, and the option that settles it. `also` holds another file's spellings."""
        keep = f"--text {self.name!r}"
        if self.as_spelt:
            return None
        if self._numbers and self._points == {True}:
            return (
                f"In the column {self.name!r}, a point could mark either decimals or thousands. "
                "Pass --decimal . for the first, or --decimal , --thousands . for the second."
            )
        if self._stray and 2 * self._number_like >= self._cells:
            return (
                f"The column {self.name!r} seems to hold numbers, but row {self._stray[0]} has "
                f"{self._stray[1][:60]!r}. Correct it, list it under --missing, or say how numbers are "
                f"written with --decimal and --thousands. If the column holds categories, pass {keep}."
            )
        if self._stray and self.holds_text and (word := self._word_for_missing):
            return (
                f"The column {self.name!r} has {word!r} among its words. Pass --missing {word} "
                f"if that stands for a missing value, or {keep} if it is a category."
            )
        spellings: dict[str, str] = {}
        for text in [*also, *(self.counts or ())] if self.holds_text else ():
            if (other := spellings.setdefault(_gist(text), text)) != text:
                return (
                    f"The column {self.name!r} has both {other!r} and {text!r}. "
                    f"Spell them alike, or pass {keep} if they are different categories."
                )
        return None

    def _distinct(self, cells: pd.Series) -> tuple[np.ndarray, list[Any]]:
        """Each cell's position among the distinct ones, and those without their spaces; None for missing."""
        codes, distinct = pd.factorize(cells.to_numpy())
        texts = (normalize("NFC", text).strip() for text in distinct.tolist())
        return codes, [None if text.lower() in self._missing else text for text in texts]

    def _values(self, texts: list[Any]) -> np.ndarray:
        if self._numbers:
            return self._parse([text or "nan" for text in texts]).astype(int if self._whole else float)
        if self._truths:
            texts = [text and TRUTHS[text.lower()] for text in texts]
        return np.array([np.nan if text is None else text for text in texts], object)

    def _parse(self, texts: list[str]) -> np.ndarray:
        if self._options.thousands:
            texts = [text.replace(self._options.thousands, "") for text in texts]
        if self._options.decimal == ",":
            texts = [text.replace(",", ".") for text in texts]
        return np.array(texts, float)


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
