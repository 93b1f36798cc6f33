"""Writes a file whole, or not at all."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TextIO

from c3g.errors import C3GError


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """UTF-8 text that takes the file's place only once it is complete."""
    if path.exists() and not path.is_file():  # a device or a pipe must not be replaced
        with _open(path) as file:
            yield file
        return
    final = path.resolve()
    if not os.access(final if final.exists() else final.parent, os.W_OK):
        raise C3GError(f"Cannot write {path}: it is read-only, or its folder is, or there is no such folder.")
    with TemporaryDirectory(prefix=".c3g-", dir=final.parent) as folder:
        draft = Path(folder, final.name)
        with _open(draft) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if final.exists():
            shutil.copymode(final, draft)
        draft.replace(final)


def write_new(path: str | os.PathLike[str], text: str) -> None:
    """An existing file may hold rules that someone has vetted."""
    try:
        with open(path, "x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise C3GError(f"Cannot write {str(path)!r}: {error.strerror}. Choose another path.") from error


def _open(path: Path) -> TextIO:
    return path.open("w", encoding="utf-8", errors="backslashreplace")
