"""One self-contained page about a cohort."""

from __future__ import annotations

import os
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from c3g.errors import C3GError

if TYPE_CHECKING:
    from c3g.results.explanations import Explanations


def page(answers: Explanations, by: Any) -> str:
    tables = [answers.importance(), *([] if by is None else [answers.by(by)]), answers.changes]
    body = f"<pre>{escape(repr(answers))}</pre>" + "".join(table.to_html() for table in tables)
    return f'<!doctype html><meta charset="utf-8"><title>c3g report</title>{body}'


def save(text: str, path: str | os.PathLike[str]) -> None:
    """An existing file is replaced whole, or not at all."""
    if not isinstance(path, str | os.PathLike):
        raise C3GError(f"`path` must be the name of a file, not {type(path).__name__}.")
    target = Path(path).expanduser().resolve()
    try:
        with TemporaryDirectory(dir=target.parent) as folder:
            draft = Path(folder, "report.html")
            draft.write_text(text, encoding="utf-8", errors="backslashreplace")
            draft.replace(target)
    except OSError as error:
        raise C3GError(f"Cannot write {os.fspath(path)!r}: {error.strerror}.") from None
