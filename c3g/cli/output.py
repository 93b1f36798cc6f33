"""Where a command writes."""

from __future__ import annotations

import io
import os
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TextIO

from c3g.errors import C3GError
from c3g.files import replacing


@contextmanager
def opened(path: Path | None, inputs: Iterable[Path | None] = ()) -> Iterator[TextIO]:
    """UTF-8 text. A file takes its place only once it is complete."""
    if path is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
        yield sys.stdout
        return
    if path.is_file() and any(each and each.exists() and path.samefile(each) for each in inputs):
        raise C3GError(f"The output {path} is also an input. Choose another name.")
    with _stopped_like_ctrl_c(), replacing(path) as file:
        yield file


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """A place for files, which enter the folder only once they are all written. It must be new or empty."""
    if path.exists() and not (path.is_dir() and next(path.iterdir(), None) is None):
        raise C3GError(
            f"{path} exists and is not an empty folder. Choose another, so that nothing is replaced."
        )
    path.mkdir(exist_ok=True)
    with _stopped_like_ctrl_c(), TemporaryDirectory(prefix=".c3g-", dir=path) as drafts:
        yield Path(drafts)
        if len(os.listdir(path)) > 1:
            raise C3GError(f"Something else has written to {path} meanwhile. Choose another folder.")
        for name in os.listdir(drafts):
            Path(drafts, name).rename(path / name)


def note(message: str) -> None:
    """What the user should know, though it is no error and no part of the result."""
    print(message, file=sys.stderr)


@contextmanager
def _stopped_like_ctrl_c() -> Iterator[None]:
    """So that `kill` leaves no draft behind."""
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)
