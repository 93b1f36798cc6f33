"""The entries of catalogue.toml, which explains their fields."""

from __future__ import annotations

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

HOME = Path(__file__).parent


@dataclass(frozen=True)
class Entry:
    name: str
    title: str
    credit: str
    licence: str
    target: str
    undesired: str | int
    shape: Sequence[int]
    files: Sequence[str]
    drop: Sequence[str] = ()
    urls: Sequence[str] = ()
    read: Mapping[str, Any] = field(default_factory=dict)
    codes: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    reported: Mapping[str, Sequence[float]] = field(default_factory=dict)


@cache
def entries() -> dict[str, Entry]:
    listed = tomllib.loads((HOME / "catalogue.toml").read_text(encoding="utf-8"))
    return {name: Entry(name, **fields) for name, fields in listed.items()}
