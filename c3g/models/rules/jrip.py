"""Reads the rules that Weka's JRip prints, alone or amid the rest of Weka's output."""

from __future__ import annotations

import re

from c3g.language.text import Mistake, Text
from c3g.language.values import plain, read_number
from c3g.models.rules.fold_reader import NUMBER, FoldLiteral, FoldRule

DECIMALS = 6  # to which it rounds a threshold
_RULE = re.compile(
    r"^[ \t]*+(?:\((?P<body>.*)\) )?=> (?P<target>[^=\n]++)=(?P<label>.*) \([0-9.E]++/[0-9.E]++\)[ \t\r]*+$",
    re.MULTILINE,
)
_JOINT = ") and ("
_EQUALITY = re.compile(r"(?P<name>.+?) = (?P<value>.*)")
_INEQUALITY = re.compile(rf"(?P<name>(?:(?! = ).)+) (?P<op><=|>=) (?P<value>{NUMBER})")


def is_jrip(content: str) -> bool:
    return "=> " in content and bool(_RULE.search(re.sub(r"%\*[\s\S]*?(?:\*%|\Z)", "", content)))


def read_jrip(text: Text) -> tuple[list[FoldRule], str]:
    """The rules with conditions, and the label of the last rule, which has none."""
    rules, start = list[FoldRule](), 0
    for line in text.content.split("\n"):
        found, end = _RULE.match(text.content, start), start + len(line)
        if found and found["body"] is None:
            if later := _RULE.search(text.content, end):
                raise Mistake(later.start(), "The rule without conditions ends the list. Give one model.")
            return rules, found["label"]
        if found:
            head = FoldLiteral(True, found["target"], "is", found["label"], found.start("target"))
            rules.append(FoldRule(head, _tests(found["body"], found.start("body")), text.source(start, end)))
        elif line.strip() and (rules or line.lstrip().startswith("(")):
            raise Mistake(
                start, "Expected a rule such as (age <= 30) and (job = clerk) => class=no (9.0/1.0)."
            )
        start = end + 1
    raise Mistake(
        len(text.content.rstrip()), "JRip's last rule is missing. It is like => class=yes (9.0/1.0)."
    )


def _tests(body: str, at: int) -> tuple[FoldLiteral, ...]:
    tests = []
    for written in body.split(_JOINT):
        if found := _INEQUALITY.fullmatch(written):
            number = plain(read_number(found["value"], at))
            tests.append(FoldLiteral(True, found["name"], found["op"], number, at))
        elif found := _EQUALITY.fullmatch(written):
            tests.append(FoldLiteral(True, found["name"], "is", found["value"], at))
        else:
            raise Mistake(at, "Expected a condition such as (age <= 30), (age >= 30) or (job = clerk).")
        at += len(written) + len(_JOINT)
    return tuple(tests)
