"""Reads the part of Universal Binary JSON that XGBoost writes, checking every length."""

from __future__ import annotations

from io import BytesIO
from typing import Any

import numpy as np

_NUMBERS = {b"i": "i1", b"U": "u1", b"I": ">i2", b"l": ">i4", b"L": ">i8", b"d": ">f4", b"D": ">f8"}
_CONSTANTS = {b"T": True, b"F": False, b"Z": None}


class Reader:
    """Raises ValueError or KeyError on anything else."""

    def __init__(self, content: bytes) -> None:
        self._stream = BytesIO(content)
        self._size = len(content)

    def value(self) -> Any:
        mark = self._take(1)
        if mark == b"{":
            fields = {}
            while not self._skip(b"}"):
                name = self._text()
                fields[name] = self.value()
            return fields
        if mark == b"[":
            kind = self._take(1) if self._skip(b"$") else None
            if not self._skip(b"#"):
                raise ValueError("a list has no length")
            count = self._length()
            return self._numbers(kind, count) if kind else [self.value() for _ in range(count)]
        if mark == b"S":
            return self._text()
        return _CONSTANTS[mark] if mark in _CONSTANTS else self._numbers(mark, 1).item()

    def _text(self) -> str:
        return self._take(self._length()).decode()

    def _length(self) -> int:
        if not self._skip(b"L"):
            raise ValueError("a length is damaged")
        return int.from_bytes(self._take(8))

    def _numbers(self, mark: bytes, count: int) -> np.ndarray:
        dtype = np.dtype(_NUMBERS[mark])
        return np.frombuffer(self._take(count * dtype.itemsize), dtype)

    def _skip(self, mark: bytes) -> bool:
        found = self._take(1) == mark
        self._stream.seek(found - 1, 1)
        return found

    def _take(self, count: int) -> bytes:
        if count > self._size - self._stream.tell():
            raise ValueError("it is cut short")
        return self._stream.read(count)
