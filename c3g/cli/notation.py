"""How a file writes its numbers: the decimal mark, groups of digits, and a currency or a percent sign."""

from __future__ import annotations

import re
from argparse import Namespace
from collections.abc import Collection
from unicodedata import normalize

import numpy as np

UNIT = re.compile(r"[%$€£¥₹]|EUR|USD|GBP|CHF")
SPACES = " \u00a0\u202f"


class Notation:
    def __init__(self, decimal: str, thousands: str | None = None, ambiguous: str = "") -> None:
        """An `ambiguous` mark before the last three digits could be either of the two."""
        self.decimal = decimal
        groups = thousands or f"{'.,'.replace(decimal, '')}'\u2019{SPACES}"
        sign, point, unit, gap = "[-+\u2212]?", re.escape(decimal), f"(?:{UNIT.pattern})", f"[{SPACES}]?"
        whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{re.escape(groups)}]\d{{2,3}})+(?<=\d{{3}}))"
        amount = rf"(?:{whole}(?:{point}\d*)?|{point}\d+)(?:[eE][-+]?\d+)?"
        number = f"{sign}{amount}(?:{gap}{unit})?|(?:{sign}{unit}{gap}|{unit}{gap}{sign}){amount}"
        self.is_number = re.compile(number, re.ASCII).fullmatch
        doubtful = rf"[^\d$£]*[1-9]\d{{0,2}}[{ambiguous}]\d{{3}}\D*"  # dollars and pounds go with a point
        self._ambiguous = re.compile(doubtful) if ambiguous else None
        self._plain = str.maketrans({**dict.fromkeys(groups + SPACES), decimal: ".", "\u2212": "-"})

    @classmethod
    def of(cls, cells: Collection[str], sep: str, options: Namespace, usual: Notation | None) -> Notation:
        """As the options say, or else as those cells show that can be read in only one way."""
        if options.decimal or options.thousands:
            return cls(options.decimal or ".", options.thousands)
        by_point, by_comma = (set(filter(each.is_number, cells)) for each in EITHER)
        if by_point > by_comma or (by_comma > by_point and sep != ","):
            return cls("." if by_point > by_comma else ",")
        if by_point == by_comma and usual:
            return usual
        may_group = sep == ";" or (sep != "," and by_point != by_comma)  # with points
        return cls(".", ambiguous=".," if may_group else ",")

    def first_ambiguous(self, numbers: list[str]) -> str | None:
        return next(filter(self._ambiguous.fullmatch, numbers), None) if self._ambiguous else None

    def parse(self, numbers: list[str]) -> np.ndarray:
        plain = UNIT.sub("", "\n".join(numbers)).translate(self._plain)
        return np.fromiter(map(float, plain.split()), float)


EITHER = Notation("."), Notation(",")


def looks_like_number(text: str) -> bool:
    """In any notation, also that of accountants."""
    bare = normalize("NFKC", text).strip("()=\"'- ")
    return any(each.is_number(bare) for each in EITHER)
