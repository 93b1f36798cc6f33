"""Values and lists as people write them."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any
from weakref import WeakKeyDictionary

from c3g.causal.feature import Feature
from c3g.causal.model import CausalModel
from c3g.results.plain import plain


@dataclass(frozen=True)
class Wording:
    """How features and their values are written. It holds no data, so a result can keep it."""

    categorical: frozenset[str] = frozenset()

    @classmethod
    def of(cls, causal: CausalModel) -> Wording:
        if causal not in _WORDINGS:
            _WORDINGS[causal] = cls(frozenset(f.name for f in causal.features if f.categories is not None))
        return _WORDINGS[causal]

    def name(self, feature: str) -> str:
        return feature

    def spaced_name(self, feature: str) -> str:
        """For a reader who does not know the columns."""
        return feature.replace("_", " ")

    def value(self, feature: str, value: Any) -> str:
        """A category is written as it is, even where it is a number."""
        return str(value) if feature in self.categorical and plain(value) is not None else spoken(value)

    def briefly(self, feature: str, value: Any) -> str:
        """A number with endless decimals is cut short."""
        return self.value(feature, self._shortened(feature, value))

    def roughly(self, feature: str, start: Any, end: Any) -> str:
        """The start of a move. It is cut short only where that keeps it on its side of the end."""
        short = self._shortened(feature, start)
        if short is not start and (short - end) * (start - end) > 0:
            return f"about {self.value(feature, short)}"
        return self.value(feature, start)

    def _shortened(self, feature: str, value: Any) -> Any:
        is_small = feature not in self.categorical and isinstance(value, float) and abs(value) < 1e6
        return float(f"{value:.6g}") if is_small and float(f"{value:.10g}") != value else value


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


def percent(share: float) -> str:
    """Only all is 100%, and only none is 0%."""
    text = f"{share:.0%}"
    return ">99%" if text == "100%" and share < 1 else "<1%" if text == "0%" and share > 0 else text


def said(feature: Feature, value: float) -> str:
    """A value of a state. A category is written as it is, even where it is a number."""
    decoded = feature.decode(value)
    return spoken(decoded) if feature.categories is None or math.isnan(value) else str(decoded)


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
