"""The one error that users can cause."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from numbers import Integral


class C3GError(ValueError):
    """Bad input. The `message` names the input to change, and writes an argument as `name` or `name=`.

    `excerpt` quotes the user's own text, where the fault lies in a file of rules.
    """

    def __init__(self, message: str = "", excerpt: str = "") -> None:
        super().__init__(f"{message}\n{excerpt}" if excerpt else message)
        self.message, self.excerpt = message, excerpt

    def renaming(self, arguments: Mapping[str, str]) -> str:
        """The text for a caller whose users know these arguments by other names, such as flags."""
        message = self.message
        for argument, name in arguments.items():
            message = message.replace(f"`{argument}`", name).replace(f"`{argument}=`", name)
        return f"{message}\n{self.excerpt}" if self.excerpt else message


def did_you_mean(word: object, known: Iterable[object]) -> str:
    """A sentence, with its leading space, that offers the known name closest to `word`; or nothing."""
    by_lower = {str(name).lower(): name for name in known}
    close = get_close_matches(str(word).lower(), by_lower, n=1)
    return f" Did you mean {by_lower[close[0]]!r}?" if close else ""


def check_count(value: object, argument: str, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise C3GError(f"`{argument}` must be a whole number, {least} or more, not {value!r}.")
