"""Looks for a state in which two of some formulas hold, by backtracking over the values that matter.

Each sum of features, each `changed(f)` and each old value is taken to be free of the others. So no overlap is
missed, but one may be reported that only arithmetic rules out.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from operator import itemgetter
from typing import Any, NamedTuple

from c3g.language.evaluate import passes
from c3g.language.formulas import (
    FALSE,
    MIRRORED,
    TRUE,
    Changed,
    Compare,
    Formula,
    Missing,
    Relation,
    Test,
    walk,
)
from c3g.language.logic import all_of
from c3g.language.substitution import present, rewritten
from c3g.language.terms import Terms
from c3g.language.values import write_name, write_value
from c3g.language.writing import addends, write_reading

ANOTHER = object()  # a value that no test names


class Overlap(NamedTuple):
    first: int
    second: int
    example: tuple[str, ...]  # conditions under which both hold


def find_overlap(formulas: Sequence[Formula], terms: Terms, at: int) -> Overlap | None:
    """The work counts against the budget of grounding, and `at` is blamed for it."""
    categories: dict[str, Sequence[Any] | None] = {}
    stated = rewritten(formulas, partial(_on_unknowns, terms, categories))
    stack: list[tuple[dict[int, Formula], tuple[str, ...]]] = [(dict(enumerate(stated)), ())]
    while stack:
        candidates, example = stack.pop()
        possible = {place: formula for place, formula in candidates.items() if formula is not FALSE}
        certain = [place for place, formula in possible.items() if formula is TRUE]
        if len(certain) > 1:
            return Overlap(certain[0], certain[1], example)
        if len(possible) < 2:
            continue
        parts = list(walk(possible.values()))
        tests = [part for part in parts if isinstance(part, Compare | Missing)]
        unknown = tests[0].feature
        named = [test.value for test in tests if test.feature == unknown and isinstance(test, Compare)]
        for value in reversed(_values(list(dict.fromkeys(named)), categories.get(unknown))):
            terms.budget.spend(len(parts), at)
            decided = rewritten(possible.values(), partial(_given, unknown, value))
            told = (_written(unknown, value),) if named or value is None else ()
            stack.append((dict(zip(possible, decided, strict=True)), example + told))
    return None


def _on_unknowns(terms: Terms, categories: dict[str, Sequence[Any] | None], test: Test) -> Formula:
    """The test, on unknowns that are named as a rule would write them. Notes each one's categories."""

    def unknown(feature: str, was: bool) -> str:
        name = write_reading(feature, was)
        categories[name] = terms.kind(feature).categories
        return name

    if isinstance(test, Compare):
        return Compare(unknown(test.feature, test.was), test.op, test.value)
    if isinstance(test, Missing):
        return Missing(unknown(test.feature, test.was))
    if isinstance(test, Changed):
        return Compare(f"changed({write_name(test.feature)})", "=", True)
    assert isinstance(test, Relation)
    # Scaled so that the same sum has the same name, however it was written.
    (scale, name), *others = sorted(addends(test.sum), key=itemgetter(1))
    for factor, other in others:
        name += f" {'-' if factor / scale < 0 else '+'} {abs(factor / scale):.14g} * {other}"
    threshold = float(f"{-test.sum.constant / scale:.15g}")
    (known,) = rewritten([present(test.sum.reads())], partial(_on_unknowns, terms, categories))
    return all_of([Compare(name, test.op if scale > 0 else MIRRORED[test.op], threshold), known])


def _values(named: list[Any], categories: Sequence[Any] | None) -> list[Any]:
    """One value for each way in which tests against the `named` values can come out. None is missing."""
    if not named:
        return [ANOTHER, None]
    if categories is not None or any(isinstance(value, str | bool) for value in named):
        return [*named, next((each for each in categories or () if each not in named), ANOTHER), None]
    numbers = sorted(named)
    between = [(low + high) / 2 for low, high in pairwise(numbers)]
    beyond = [numbers[0] - max(1, abs(numbers[0])), numbers[-1] + max(1, abs(numbers[-1]))]
    return [*numbers, *between, *beyond, None]


def _given(unknown: str, value: Any, test: Any) -> Formula:
    if test.feature != unknown:
        return test
    if isinstance(test, Missing):
        return TRUE if value is None else FALSE
    return TRUE if value is not ANOTHER and passes(value, test) else FALSE


def _written(unknown: str, value: Any) -> str:
    if unknown.startswith("changed("):
        return unknown if value is True else f"not {unknown}"
    if value is None:
        return f"missing({unknown})"
    return f"{unknown} is another category" if value is ANOTHER else f"{unknown} = {write_value(value)}"
