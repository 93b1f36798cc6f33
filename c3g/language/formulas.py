"""Conditions on features, without variables: the form that numpy and the encodings both take as data.

Tests compare by value. Connectives compare by identity, because they share parts and can be large.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

Value: TypeAlias = str | bool | int | float
Operator: TypeAlias = Literal["=", "<", "<=", ">", ">="]  # `!=` is Not(`=`), so it holds for a missing value
Function: TypeAlias = Literal["*", "/", "**", "min", "max", "abs", "log", "exp", "sqrt"]
# The operator that says the same when the two sides change places.
MIRRORED: dict[str, Any] = {"=": "=", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}


@dataclass(frozen=True, slots=True)
class Compare:
    """`feature op value`. False when the value is missing, and when an inequality meets text."""

    feature: str
    op: Operator
    value: Value
    was: bool = False


@dataclass(frozen=True, slots=True)
class Missing:
    feature: str
    was: bool = False


@dataclass(frozen=True, slots=True)
class Changed:
    feature: str


class Term(NamedTuple):
    coefficient: float
    feature: str
    was: bool = False


@dataclass(frozen=True, slots=True)
class Operation:
    """A function that is not linear. `operations.py` says what each computes, and where it is defined."""

    function: Function
    arguments: tuple[Sum, ...]  # one; two for "*", "/" and "**"; two or more for "min" and "max"


@dataclass(frozen=True, slots=True)
class Sum:
    """An expression over numbers: linear terms, a constant, and multiples of operations.

    Each (feature, was) and each operation stands once, with a coefficient that is not 0.
    """

    terms: tuple[Term, ...] = ()
    constant: float = 0.0
    nonlinear: tuple[tuple[float, Operation], ...] = ()

    @property
    def is_constant(self) -> bool:
        return not (self.terms or self.nonlinear)

    def operations(self) -> Iterator[Operation]:
        """All of them, however deep, each after those in its arguments."""
        for _, operation in self.nonlinear:
            for argument in operation.arguments:
                yield from argument.operations()
            yield operation

    def reads(self) -> list[tuple[str, bool]]:
        """The (feature, was) pairs in it, however deep."""
        sums = [self, *(argument for operation in self.operations() for argument in operation.arguments)]
        return list(dict.fromkeys((term.feature, term.was) for each in sums for term in each.terms))


@dataclass(frozen=True, slots=True)
class Relation:
    """`sum op 0`, over two or more terms or an operation. False when the sum is missing or undefined."""

    sum: Sum
    op: Operator


@dataclass(frozen=True, slots=True, eq=False)
class Not:
    part: Formula


@dataclass(frozen=True, slots=True, eq=False)
class AllOf:
    parts: tuple[Formula, ...]


@dataclass(frozen=True, slots=True, eq=False)
class AnyOf:
    parts: tuple[Formula, ...]


@dataclass(frozen=True, slots=True, eq=False)
class AtLeast:
    """The positive weights of the parts that hold add up to `bound` or more. They total below 2**30."""

    bound: int
    weights: tuple[int, ...]
    parts: tuple[Formula, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Helper:
    """A ground helper atom, such as `ab1`. It holds when one of its rules' bodies does."""

    name: str
    parts: tuple[Formula, ...]


Test: TypeAlias = Compare | Missing | Changed | Relation
Formula: TypeAlias = Test | Not | AllOf | AnyOf | AtLeast | Helper

TRUE = AllOf(())
FALSE = AnyOf(())


def parts_of(formula: Formula) -> tuple[Formula, ...]:
    return (formula.part,) if isinstance(formula, Not) else getattr(formula, "parts", ())


def walk(formulas: Iterable[Formula], seen: set[Formula] | None = None) -> Iterator[Formula]:
    """Each distinct subformula once, parts before the whole. Those in `seen` are skipped, and it grows."""
    seen = set() if seen is None else seen
    stack = [(formula, False) for formula in reversed(list(formulas))]
    while stack:
        formula, ready = stack.pop()
        if ready:
            yield formula
        elif formula not in seen:
            seen.add(formula)
            stack.append((formula, True))
            stack.extend((part, False) for part in reversed(parts_of(formula)))


def reads(formulas: Iterable[Formula]) -> list[tuple[str, bool]]:
    """The (feature, was) pairs that the formulas look at, in order of first use."""
    found: dict[tuple[str, bool], None] = {}
    for formula in walk(formulas):
        match formula:
            case Compare() | Missing():
                found[formula.feature, formula.was] = None
            case Changed():
                found[formula.feature, False] = found[formula.feature, True] = None
            case Relation():
                found.update(dict.fromkeys(formula.sum.reads()))
    return list(found)
