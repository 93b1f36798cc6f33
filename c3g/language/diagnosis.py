"""The likely cause of a syntax error."""

from __future__ import annotations

import re

from lark import UnexpectedInput, UnexpectedToken

from c3g.language.text import QUOTED_OR_COMMENT, Mistake

_BACKTICKS = "A column whose name is not one lower-case word goes in backticks, as in `Monthly Charges`."

# What the text starts with at the fault, and what to say. The first that matches is taken.
_ADVICE = [
    (r"[\u201c-\u201f\u2018-\u201b\u00ab\u00bb]", 'This is a curly quote. Write a straight one: "text".'),
    (r"\^", "Write a power with two stars, as in m ** 2."),
    (r"'", 'Text goes in double quotes, as in "Husband".'),
    (r'"(?![^\n]*")', "This quote is not closed on its line."),
    (r"`(?![^\n]*`)", "This backtick is not closed on its line."),
    (r"%\*", "This comment is not closed. End it with *%."),
    (r"#script", "#script is not supported: a rule file runs no code. Remove it."),
    (r"#include", "#include is not supported. Pass a list of files as rules= instead."),
    (r"#program", "#program is not supported: all the rules of a file always apply. Remove it."),
    (r"#m..imi[sz]e|:~", "c3g sets the objective. Use weight(f, W) or cost(C) :- ... instead."),
    (r"#(?!(count|sum|min|max|true|false|inf|sup)\b)", "Unknown directive. A comment starts with %."),
    (r"~", "~ stands once, in a head, as in hr ~ 220 - age. In a condition, write =, != or not."),
    (r"[\u223c\u2248\u02dc\uff5e]", "For an equation, write a plain tilde: ~."),
    (r"\u2264", "Write <= here."),
    (r"\u2265", "Write >= here."),
    (r"\u2260", "Write != here."),
    (r"[\u2212\u2013\u2014]", "This is a dash. Write a minus sign: -."),
    (r"\x00", "This is not UTF-8 text. Save the file as UTF-8."),
    (r"\[", 'A list goes in round brackets, as in ("low", "high").'),
    (r"and\b|&", "Join conditions with a comma."),
    (r"or\b", "For alternatives, write one rule each."),
    (r"in\b", 'For one of several values, write a pool, as in job = ("nurse"; "pilot").'),
    (r"if\b", "Write :- between a head and its conditions."),
    (r"\.[0-9]", "Write a digit before the decimal point, as in 0.5."),
    (r"[^\x00-\x7f]", f"This character can stand only in text or a column's name. {_BACKTICKS}"),
]
_MISSPELT = {"=<": "<=", "=>": ">=", "\\=": "!=", ":=": "=", "\\+": "not", "=~": "~", "~=": "~ or !="}


def diagnose(error: UnexpectedInput, content: str) -> Mistake:
    token = error.token if isinstance(error, UnexpectedToken) else None
    if token is not None and token.type == "$END":
        return Mistake(token.end_pos or 0, "The last statement is not finished. End it with a full stop.")
    at = error.pos_in_stream or 0
    for start in (at - 1, at):
        if written := _MISSPELT.get(content[max(start, 0) : start + 2]):
            return Mistake(start, f"Write {written} here.")
    for pattern, advice in _ADVICE:
        if re.compile(pattern).match(content, at):
            return Mistake(at, advice)
    if token is None:
        return Mistake(at, f"Unexpected {content[at]!r}. {_BACKTICKS}")

    # With comments and quotes blanked out, punctuation can be trusted.
    before = QUOTED_OR_COMMENT.sub(lambda m: ("x" if m[1] else " ") * len(m[0]), content[:at])
    statement = re.split(r"(?<!\.)\.(?![0-9.])", before)[-1]
    if token in (".", ":-") and statement.count("(") > statement.count(")"):
        return Mistake(at, "A bracket is still open here. Add the missing ).")
    if token in (";", "|", ",") and statement.strip() and ":-" not in statement and "{" not in statement:
        return Mistake(at, "A rule has one head: disjunction is not supported. Write one rule for each.")
    end = len(before.rstrip())
    if (
        statement.strip()
        and "\n" in content[end:at]
        and (before[end - 1].isalnum() or before[end - 1] == ")")
    ):
        return Mistake(end, "A full stop or a comma is missing here.")
    if token == ":-":
        return Mistake(at, "Unexpected ':-'. Is a full stop missing before it?")
    if token.type in ("NAME", "VARIABLE", "NUMBER", "OPEN"):
        return Mistake(at, f"Unexpected {token[:40]!r}. Is a comma or a full stop missing? {_BACKTICKS}")
    return Mistake(at, f"Unexpected {token[:40]!r}. Something is missing before it.")
