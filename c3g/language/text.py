"""A file's text, and errors that point into it."""

from __future__ import annotations

import os
import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unicodedata import normalize

from c3g.errors import C3GError
from c3g.language.ground import Source

MAX_BYTES = 2_000_000
MAX_WORDS = 250_000
EXCERPT = 100  # characters of a long line that an error shows on each side of the caret

_ODD_SPACES = str.maketrans("\u00a0\u2007\u202f", "   ", "\ufeff")
# What is left open runs to the end, or each further opening would be scanned anew.
QUOTED_OR_COMMENT = re.compile(
    r"""("(?:[^"\\\n]|\\.)*+"?|`(?:[^`\\\n]|\\.)*+`?)|%\*[\s\S]*?(?:\*%|\Z)|%[^\n]*"""
)
_WORD_OR_COMMENT = re.compile(rf"{QUOTED_OR_COMMENT.pattern}|\w+(?:\.\d+)?")


class Mistake(Exception):
    """A fault at an offset in the text. `Text.blamed` turns it into the error that users see."""

    def __init__(self, at: int, message: str) -> None:
        super().__init__(at, message)
        self.at = at
        self.message = message


class Text:
    def __init__(self, content: str, name: str) -> None:
        if not isinstance(content, str):
            raise C3GError(f"parse takes text, not {type(content).__name__}. For a file, use read.")
        if len(content) > MAX_BYTES:
            raise _too_long(name)
        self.name = name
        content = content.replace("\r\n", "\n").replace("\r", "\n").translate(_ODD_SPACES)
        self.content = normalize("NFC", content)
        self._check_words()
        self._starts = [0, *(match.end() for match in re.finditer("\n", self.content))]

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Text:
        try:
            with open(Path(path), "rb") as file:
                data = file.read(MAX_BYTES + 1)
        except (OSError, ValueError, TypeError) as error:
            reason = getattr(error, "strerror", None) or error
            raise C3GError(f"Cannot read {str(path)[:200]!r}: {reason}.") from None
        name = Path(path).name
        if len(data) > MAX_BYTES:
            raise _too_long(name)
        try:
            return cls(data.decode("utf-8"), name)
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise C3GError(f"{name}:{line}: This is not UTF-8 text. Save the file as UTF-8.") from None

    def _check_words(self) -> None:
        """Parsing takes time and memory by the word, not by the byte."""
        if len(self.content) <= MAX_WORDS:
            return
        if sum(word[0][0] != "%" for word in _WORD_OR_COMMENT.finditer(self.content)) > MAX_WORDS:
            raise C3GError(
                f"{self.name} is over the limit of {MAX_WORDS:,} names and values. "
                "Replace long lists of facts with a rule or an interval."
            )

    def source(self, start: int, end: int) -> Source:
        statement = self.content[start:end]
        if "\n" in statement:
            statement = QUOTED_OR_COMMENT.sub(lambda match: match[1] or "", statement)
            statement = " ".join(filter(None, map(str.strip, statement.split("\n"))))
        return Source(self.name, bisect_right(self._starts, start), statement)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        try:
            yield
        except Mistake as mistake:
            number = bisect_right(self._starts, mistake.at)
            start = self._starts[number - 1]
            line = self.content[start:].partition("\n")[0]
            shown = excerpt(line, mistake.at - start)
            raise C3GError(f"{self.name}:{number}: {mistake.message}", shown) from None


def excerpt(line: str, column: int) -> str:
    """The line, and a caret under the column."""
    start = max(0, column - EXCERPT)
    shown = "".join(char if char.isprintable() else " " for char in line[start : column + EXCERPT])
    return f"    {shown}\n    {' ' * (column - start)}^"


def clash(fault: str, *sources: Source) -> C3GError:
    """For a fault of whole statements, which may stand in several files. The first is blamed."""
    lines = "\n".join(f"  {source}\n{excerpt(source.text, 0)}" for source in sources)
    return C3GError(f"{sources[0]}: {fault}", lines)


def _too_long(name: str) -> C3GError:
    return C3GError(f"{name} is over the limit of {MAX_BYTES // 10**6} MB. Is it a file of rules?")
