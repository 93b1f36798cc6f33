"""Where a command writes."""

from __future__ import annotations

import io
import os
import shutil
import signal
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from c3g.errors import C3GError


@contextmanager
def opened(path: Path | None, inputs: Iterable[Path | None] = ()) -> Iterator[TextIO]:
    """UTF-8 text. A file takes its place only once it is complete."""
    if path is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
        yield sys.stdout
        return
    if path.exists() and not path.is_file():  # a device or a pipe must not be replaced
        with path.open("w", encoding="utf-8") as file:
            yield file
        return
    if path.exists() and any(each and each.exists() and path.samefile(each) for each in inputs):
        raise C3GError(f"The output {path} is also an input. Choose another name.")
    final = path.resolve()
    if not os.access(final if final.exists() else final.parent, os.W_OK):
        raise C3GError(f"Cannot write {path}: it is read-only, or its folder is, or there is no such folder.")
    with _stopped_like_ctrl_c(), tempfile.TemporaryDirectory(prefix=".c3g-", dir=final.parent) as folder:
        draft = Path(folder, final.name)
        with draft.open("w", encoding="utf-8") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if final.exists():
            shutil.copymode(final, draft)
        draft.replace(final)


@contextmanager
def _stopped_like_ctrl_c() -> Iterator[None]:
    """So that `kill` leaves no draft behind."""
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)
