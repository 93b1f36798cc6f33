"""Reads the Prolog that FOLD-R++, FOLD-RM and FOLD-SE print.

They print names and values without escapes (`mother's_job_(code)(X,'it's')`), so this is not a Prolog parser:
a literal is found by the `(X` that follows its name.
"""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from c3g.language.ground import Source
from c3g.language.text import Mistake, Text
from c3g.language.values import plain, read_number

DECIMALS = 3  # to which they round a threshold
NUMBER = r"[-+]?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?"
_GAP = re.compile(r"(?:\s|%[^\n]*+)*+")
_NAME = r"""(?P<name>'(?:[^'\\\n]|\\.)*+'|[^\s"`,%][^\s"`]{0,500}?)"""
_ENDS = r"\s*\)(?=\s*(?:[,)]|:[-.]|\.(?:\s|%|$|[a-z]\w*\(X)|$))"
_ARGUMENT = rf"'(?P<text>(?:(?!\(X,\s?')[^\n]){{0,2000}}?)'|(?P<number>{NUMBER})|(?P<word>\w+)"
_ATOM = re.compile(rf"{_NAME}\(X(?:,\s*(?:{_ARGUMENT}))?{_ENDS}")
_TEST = re.compile(rf"(?P<variable>[A-Z]\w*)\s*#?(?P<op>=<|<=|>=|<|>|=)\s*(?P<number>{NUMBER})")
_NOT = re.compile(r"not\s*(?P<open>\()\s*|not\s+|\\\+\s*")
_SIGNATURE = re.compile(r"""^[ \t]*[^\s"`%][^\s"`]{0,500}?\(X,[ ]?(?:'|null\)\s*:-)""", re.MULTILINE)
_WRITTEN = re.compile(r"\s*+label_*\(X,[^,()]{1,40}\)(?:\.\s*$| :- rule\w+\(X\))")
_OTHERWISE = re.compile(r"otherwise\((?!X\b)[^\n]*")
_ESCAPE = re.compile(r"\\(?:x([0-9a-f]{1,5})\\|([\\']))")


class FoldLiteral(NamedTuple):
    """A test of the column `name`, or a call of the helper `name`."""

    holds: bool
    name: str
    op: str  # a comparison; "is" for a value as printed; "known" for any value; "call" without a value
    value: Any
    at: int


class FoldRule(NamedTuple):
    head: FoldLiteral
    body: tuple[FoldLiteral, ...] | None  # None for `head :- .`, which FOLD-R++ takes as false
    source: Source


def is_fold(content: str) -> bool:
    """Single quotes are an error in the rule language, so they tell the two apart."""
    if "(X," not in content:
        return False
    return bool(_WRITTEN.match(content) or _SIGNATURE.search(re.sub(r"%\*[\s\S]*?(?:\*%|\Z)", "", content)))


class FoldReader:
    def __init__(self, text: Text) -> None:
        self.text = text
        self.at = 0
        self.rules: list[FoldRule] = []
        self.otherwise: Text | None = None  # a line otherwise(...), in the rule language
        self.rounds = True  # unless it has the constraints of s(CASP), as `to_prolog` writes them
        self._skip()
        while self.at < len(text.content):
            if not self.otherwise and (line := self._match(_OTHERWISE)):
                self.otherwise = Text("\n" * text.content.count("\n", 0, self.at) + line[0], text.name)
            else:
                self.rules.append(self._rule())
            self._skip()

    def _skip(self) -> None:
        gap = _GAP.match(self.text.content, self.at)
        self.at = gap.end() if gap else self.at

    def _take(self, mark: str) -> bool:
        self._skip()
        found = self.text.content.startswith(mark, self.at)
        self.at += len(mark) * found
        return found

    def _match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        self._skip()
        match = pattern.match(self.text.content, self.at)
        self.at = match.end() if match else self.at
        return match

    def _expected(self, what: str) -> Mistake:
        rest = self.text.content[self.at :].partition("\n")[0]
        if curly := re.search("[\u2018\u2019\u201c\u201d]", rest):
            return Mistake(self.at + curly.start(), "This is a curly quote. Write a straight one: 'text'.")
        return Mistake(min(self.at, len(self.text.content.rstrip())), f"Expected {what}.")

    def _rule(self) -> FoldRule:
        start = self.at
        head = self._atom(True, {})
        if head is None or head.op == "known":
            raise Mistake(start, "A FOLD rule starts like label(X,'yes') or ab1(X).")
        body: list[FoldLiteral] = []
        if self._take(":."):  # how FOLD-RM prints a rule that always holds
            return FoldRule(head, (), self.text.source(start, self.at))
        has_body = self._take(":-")
        if has_body and self._take("."):
            return FoldRule(head, None, self.text.source(start, self.at))
        if has_body:
            self._take(",")  # FOLD-R++ prints one before the exceptions of a rule that has nothing else
            columns: dict[str, tuple[str, int]] = {}
            body += self._literal(columns)
            while self._take(","):
                body += self._literal(columns)
        if not self._take("."):
            raise self._expected("a comma or a full stop")
        return FoldRule(head, tuple(body), self.text.source(start, self.at))

    def _literal(self, columns: dict[str, tuple[str, int]]) -> list[FoldLiteral]:
        negation = self._match(_NOT)
        start = self.at
        if test := self._match(_TEST):
            if test["variable"] not in columns:
                raise Mistake(start, f"{test['variable']} has no column. Put one first, as in age(X,N1).")
            name, at = columns[test["variable"]]
            self.rounds &= "#" not in test[0]
            number = plain(read_number(test["number"], start))
            literal: FoldLiteral | None = FoldLiteral(
                not negation, name, test["op"].replace("=<", "<="), number, at
            )
        else:
            literal = self._atom(not negation, columns)
        if negation and negation["open"] and not self._take(")"):
            raise self._expected("a closing bracket")
        return [literal] if literal else []

    def _atom(self, holds: bool, columns: dict[str, tuple[str, int]]) -> FoldLiteral | None:
        atom = self._match(_ATOM)
        if atom is None:
            raise self._expected("a literal such as odor(X,'n'), age(X,N1), N1=<27.0 or not ab1(X)")
        name, word, at = atom["name"], atom["word"], atom.start()
        name = _unescaped(name[1:-1]) if len(name) > 1 and name[0] == name[-1] == "'" else name
        if atom["text"] is not None:
            return FoldLiteral(holds, name, "is", _unescaped(atom["text"]), at)
        if atom["number"] is not None:
            return FoldLiteral(holds, name, "=", plain(read_number(atom["number"], at)), at)
        if word is None:
            return FoldLiteral(holds, name, "call", None, at)
        if word in ("true", "false"):
            return FoldLiteral(holds, name, "=", word == "true", at)
        if word == "_" or (word[0].isupper() and not holds):
            return FoldLiteral(holds, name, "known", None, at)
        if word[0].isupper():
            columns[word] = name, at
            return None
        return FoldLiteral(holds, name, "is", "" if word == "null" else word, at)


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda match: match[2] or chr(int(match[1], 16)), text)
