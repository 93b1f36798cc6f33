"""Values and lists as people write them."""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any
from weakref import WeakKeyDictionary

from c3g.causal.feature import Feature
from c3g.causal.model import CausalModel
from c3g.causal.words import Words
from c3g.results.plain import plain

DIGITS = 4  # that are kept of a number which is cut short


@dataclass(frozen=True)
class Wording:
    """Writes features and their values in the rules' own words. It holds no data, so a result can keep it."""

    words: Words = field(default_factory=Words)
    categorical: frozenset[str] = frozenset()
    codes: frozenset[tuple[str, float]] = frozenset()  # special ones, which take no unit

    @classmethod
    def of(cls, causal: CausalModel) -> Wording:
        if causal not in _WORDINGS:
            _WORDINGS[causal] = cls.of_features(causal.features)
        return _WORDINGS[causal]

    @classmethod
    def of_features(cls, features: Sequence[Feature]) -> Wording:
        categorical = frozenset(f.name for f in features if f.categories is not None)
        return cls(
            Words.of(features), categorical, frozenset((f.name, c) for f in features for c in f.special)
        )

    def name(self, feature: str) -> str:
        return self.words.names.get(feature, feature)

    def spaced_name(self, feature: str) -> str:
        """For a reader who does not know the columns."""
        return self.words.names.get(feature) or feature.replace("_", " ")

    def value(self, feature: str, value: Any) -> str:
        """A category without a name is written as it is, even where it is a number."""
        if plain(value) is None:
            return spoken(None)
        if (feature, value) in self.words.values:
            return self.words.values[feature, value]
        if (feature, value) in self.codes:
            return spoken(value)
        return str(value) if feature in self.categorical else self.amount(feature, value)

    def amount(self, feature: str, number: Any) -> str:
        """A threshold or a distance, which has the feature's unit but is none of its named values."""
        text, unit = spoken(number), self.words.units.get(feature)
        if not unit or isinstance(number, bool | str):
            return text
        if unicodedata.category(unit[-1]) != "Sc":  # no currency sign, which would stand first
            return f"{text}{'' if unit[0] in '%°' else ' '}{unit}"
        cents = "0" if text[-2:-1] == "." else ""
        return f"{'-' if number < 0 else ''}{unit}{text.removeprefix('-')}{cents}"

    def roughly(self, feature: str, value: Any, beside: Any = None) -> str:
        """For a value that nobody must reach exactly: endless decimals are cut, well clear of `beside`."""
        is_number = isinstance(value, float) and math.isfinite(value) and feature not in self.categorical
        if not is_number or round(value, 2) == value or float(f"{value:.6g}") == value:
            return self.value(feature, value)
        gap = abs(value - beside) if isinstance(plain(beside), int | float) else math.inf
        for decimals in range(max(0, DIGITS - 1 - math.floor(math.log10(abs(value)))), 18):
            if (short := round(value, decimals)) != value and abs(short - value) < gap / 10:
                return f"about {self.amount(feature, short)}"
        return self.value(feature, value)


COLUMN_NAMES = Wording()
_WORDINGS: WeakKeyDictionary[CausalModel, Wording] = WeakKeyDictionary()


def spoken(value: Any) -> str:
    """Numbers keep every digit, since the last one may be what crosses a threshold."""
    value = plain(value)
    if value is None:
        return "missing"
    if isinstance(value, bool | str):
        return str(value)
    return f"{int(value):,}" if value == int(value) else f"{Decimal(repr(value)):,f}"


def rounded(value: Any) -> str:
    """For costs, probabilities and predictions."""
    value = plain(value)
    return (
        f"{float(f'{value:.4g}'):,g}"
        if isinstance(value, float) and abs(value) < 1e4
        else spoken(round(value) if isinstance(value, float) else value)
    )


def significant(number: float) -> float:
    """To the digits that `rounded` writes."""
    return float(rounded(float(number)).replace(",", ""))


def percent(share: float) -> str:
    """Only all is 100%, and only none is 0%."""
    text = f"{share:.0%}"
    return ">99%" if text == "100%" and share < 1 else "<1%" if text == "0%" and share > 0 else text


def listed(items: Iterable[str], word: str = "and") -> str:
    *first, last = list(items) or [""]
    return f"{', '.join(first)} {word} {last}" if first else last


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def sentence(text: str) -> str:
    return f"{capital(text)}."


def indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for line in lines]
