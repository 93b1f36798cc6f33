"""Values as plain JSON, and as people write them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from c3g.causal.feature import Feature
from c3g.language.ground import Source

FORMAT = 1  # of `to_dict`


def plain(value: Any) -> Any:
    """A missing or endless value becomes None."""
    kind = type(value)  # the commonest kinds go first, since a large batch has millions of values
    if kind is str or kind is int or kind is bool or value is None:
        return value
    if kind is float:
        return value if math.isfinite(value) else None
    if kind is list or kind is tuple:
        return [plain(each) for each in value]
    if kind is dict:
        return {str(key): plain(each) for key, each in value.items()}
    if hasattr(value, "to_dict") or hasattr(value, "_asdict"):
        return plain(value.to_dict() if hasattr(value, "to_dict") else value._asdict())
    if isinstance(value, Source):
        return {"file": value.file, "line": value.line, "text": value.text}
    if isinstance(value, Mapping):
        return plain(dict(value))
    if isinstance(value, list | tuple):
        return plain(list(value))
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if isinstance(value, str | int) else str(value)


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


def said(feature: Feature, value: float) -> str:
    """A value of a state. A category is written as it is, even where it is a number."""
    decoded = feature.decode(value)
    return spoken(decoded) if feature.categories is None or value != value else str(decoded)


def listed(items: Iterable[str], word: str = "and") -> str:
    *first, last = list(items) or [""]
    return f"{', '.join(first)} {word} {last}" if first else last


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def sentence(text: str) -> str:
    return f"{capital(text)}."


def indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for line in lines]
