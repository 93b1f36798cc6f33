"""The one error that users can cause."""

from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Integral


class C3GError(ValueError):
    """Bad input. The message names the input to change."""


def did_you_mean(word: object, known: Iterable[object]) -> str:
    """A sentence, with its leading space, that offers the known name closest to `word`; or nothing."""
    by_lower = {str(name).lower(): name for name in known}
    close = get_close_matches(str(word).lower(), by_lower, n=1)
    return f" Did you mean {by_lower[close[0]]!r}?" if close else ""


def check_count(value: object, argument: str, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise C3GError(f"`{argument}` must be a whole number, {least} or more, not {value!r}.")
