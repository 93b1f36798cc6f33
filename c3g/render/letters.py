"""Notices, from Jinja2 templates. A template gets only plain data, and runs in a sandbox."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from traceback import walk_tb
from typing import TYPE_CHECKING, Any, TypeAlias

from c3g.errors import C3GError
from c3g.render.letter_contents import contents
from c3g.render.report import resource
from c3g.results.answer import Answer
from c3g.results.plain import plain
from c3g.results.principal_reasons import PrincipalReason
from c3g.results.wording import capital

if TYPE_CHECKING:
    from jinja2 import Template

TemplateArgument: TypeAlias = str | os.PathLike[str]  # a shipped template's name, a path, or the text itself
SHIPPED = {"text": "notice.txt", "html": "notice.html"}
MARKUP = re.compile(r"</\w|<br\b|notice\.html", re.IGNORECASE)
UNNAMED = ("<template>", "<unknown>")  # what Jinja2 calls the user's text in a traceback


class Letter:
    """A template, and the user's own fields for it."""

    def __init__(self, template: TemplateArgument | None, fields: Mapping[str, Any] | None) -> None:
        if not isinstance(fields, Mapping | None):
            raise C3GError(f"`fields` must be a dict, not {type(fields).__name__}.")
        self._fields = plain(fields or {})
        source, is_markup = _read("text" if template is None else template)
        with _blaming_the_template():
            self._template = _compiled(source, is_markup or bool(MARKUP.search(source)))

    def write(self, plan: Answer, reasons: Sequence[PrincipalReason]) -> str:
        given = contents(plan, reasons)
        with _blaming_the_template():
            return self._template.render(given, fields=self._fields)


def separators(text: str, thousands: str, decimal: str) -> str:
    """Rewrites the numbers in a text with another language's marks."""
    return re.sub(r"(?<=\d)[,.](?=\d)", lambda mark: thousands if mark[0] == "," else decimal, str(text))


def _read(template: TemplateArgument) -> tuple[str, bool]:
    """The template's text, and whether its file's name shows that it is HTML."""
    if not isinstance(template, str | os.PathLike):
        raise C3GError(f'`template` takes "text", "html", a path or a text, not {type(template).__name__}.')
    if template in SHIPPED:
        return f'{{% extends "{SHIPPED[str(template)]}" %}}', False
    if isinstance(template, str) and re.search(r"\{[{%]", template):
        return template, False
    path = Path(template).expanduser()
    try:
        text = path.read_text(encoding="utf-8-sig")
    except (OSError, ValueError) as error:
        reason = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
        raise C3GError(
            f'Cannot read the `template` {str(path)!r}: {reason}. c3g has "text" and "html".'
        ) from None
    return text, not {".html", ".htm", ".xhtml", ".xml"}.isdisjoint(map(str.lower, path.suffixes))


@lru_cache(maxsize=8)
def _compiled(source: str, is_markup: bool) -> Template:
    from jinja2 import DictLoader, StrictUndefined
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    environment = ImmutableSandboxedEnvironment(
        loader=DictLoader({name: resource(name) for name in SHIPPED.values()}),
        autoescape=is_markup,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(separators=separators, capital=capital)
    return environment.from_string(source)


@contextmanager
def _blaming_the_template() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # a template's expressions can raise anything
        lines = [line for frame, line in walk_tb(error.__traceback__) if frame.f_code.co_filename in UNNAMED]
        place = f" at line {lines[0]}" if lines else ""
        raise C3GError(f"The `template` fails{place}: {getattr(error, 'message', None) or error}") from None
