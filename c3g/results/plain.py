"""Values as plain JSON."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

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
