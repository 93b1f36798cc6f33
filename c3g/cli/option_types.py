"""How the words of an option become its value."""

from __future__ import annotations

from argparse import Action, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from typing import Any

from c3g.errors import C3GError


def field(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise ArgumentTypeError(f"{text!r} is not NAME=TEXT")
    return name, value


def count_from(least: int) -> Callable[[str], int]:
    def count(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise ArgumentTypeError(f"{text!r} is not a whole number, {least} or more")
        return int(text)

    return count


def character(text: str) -> str:
    text = "\t" if text in ("tab", "\\t") else text
    if len(text) != 1 or not text.isascii() or text.isalnum() or text in '"\r\n':
        raise ArgumentTypeError(f"{text!r} is not one punctuation mark, a space or the word tab")
    return text


def encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ArgumentTypeError(f"{name!r} is not known; try utf-16 or cp1252") from None
    return name


class ByColumn(Action):
    """Gathers a column and its numbers into a dict."""

    def __call__(self, parser: ArgumentParser, namespace: Namespace, values: Any, flag: Any = None) -> None:
        column, *texts = values
        try:
            numbers = tuple(map(float, texts))
        except ValueError:
            raise C3GError(
                f"{flag} takes a column and numbers such as 1500.5, not {' '.join(texts)!r}."
            ) from None
        given = numbers if len(numbers) > 1 else numbers[0]
        setattr(namespace, self.dest, {**getattr(namespace, self.dest), column: given})


class Version(Action):
    """Looks the version up only when asked, since that takes longer than the rest of `--help`."""

    def __call__(self, parser: ArgumentParser, namespace: Namespace, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"c3g {version('c3g')}")
        parser.exit()
