"""Values as plain JSON."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from c3g.language.ground import Source
from c3g.models.targets import Target

FORMAT = 1  # of `to_dict`
_AS_THEY_ARE = frozenset({str, int, bool, type(None)})


def plain_target(target: Target) -> dict[str, Any]:
    return plain({"kind": type(target).__name__.lower(), **vars(target)})


def plain(value: Any) -> Any:
    """A missing or infinite value becomes None."""
    # A large batch has millions of values, so the commonest kinds go first, and mostly without a call.
    kind = type(value)
    if kind in _AS_THEY_ARE:
        return value
    if kind is float:
        return value if math.isfinite(value) else None
    if kind is dict:
        return {str(key): each if type(each) in _AS_THEY_ARE else plain(each) for key, each in value.items()}
    if kind is list or kind is tuple:
        return [plain(each) for each in value]
    if hasattr(value, "to_dict"):
        # The results' own `to_dict` gives plain JSON already. That of pandas does not.
        return value.to_dict() if kind.__module__.startswith("c3g.") else plain(value.to_dict())
    if hasattr(value, "_asdict"):
        return plain(value._asdict())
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
