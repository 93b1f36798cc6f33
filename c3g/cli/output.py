"""Where a command writes."""

from __future__ import annotations

import io
import json
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import chain, repeat
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TextIO

from c3g.errors import C3GError
from c3g.files import replacing
from c3g.results.plain import plain

SUFFIXES = {".json": "json", ".csv": "csv", ".html": "html", ".htm": "html"}
PAGE = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Principal reasons</title>
<style>
body { font: 15px/1.5 system-ui, sans-serif; max-width: 62rem; margin: auto; padding: 1rem; }
h2 { font-size: 1rem; margin: 1.2rem 0 0; }
p { margin: 0; white-space: pre-wrap; overflow-wrap: anywhere; }
</style>
<h1>Principal reasons</h1>
"""
# What stands before, between and after the rows' entries.
FRAMES = {"text": ("", "", ""), "json": ("[\n", ",\n", "\n]\n"), "html": (PAGE, "", "</html>\n")}


def output_of(options: Namespace, *more_inputs: Path) -> AbstractContextManager[TextIO]:
    if options.format is None:
        options.format = SUFFIXES.get(options.output.suffix.lower(), "text") if options.output else "text"
    if options.format not in options.formats:
        raise C3GError(f"This command writes {' or '.join(options.formats)}, not {options.output.suffix}.")
    read = [options.model, options.rows, options.data, *options.rules, *more_inputs]
    return opened(options.output, read)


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


@contextmanager
def framed(out: TextIO, kind: str) -> Iterator[Callable[[str], None]]:
    """Gives a function that writes one entry. JSON is one list, with an entry on each line."""
    opening, between, closing = FRAMES[kind]
    leads = chain([opening], repeat(between))
    yield lambda entry: print(next(leads), entry, sep="", end="", file=out)
    out.write(opening.rstrip() + closing.lstrip() if next(leads) == opening else closing)


def to_json(value: Any) -> str:
    return json.dumps(plain(value), ensure_ascii=False, allow_nan=False)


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
