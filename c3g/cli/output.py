"""Where a command writes."""

from __future__ import annotations

import io
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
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
