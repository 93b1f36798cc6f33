"""What a rule file says, once its variables and helpers are gone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from c3g.language.formulas import Formula, Operator, Sum, Value


@dataclass(frozen=True, slots=True)
class Source:
    """Where a statement stands, and its text on one line. Keyword arguments have line 0."""

    file: str
    line: int = 0
    text: str = ""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


DeclarationKind: TypeAlias = Literal[
    "immutable",
    "indirect",
    "increasing",
    "decreasing",
    "categorical",
    "fillable",
    "range",  # arguments: low, high
    "step",  # arguments: the step
    "weight",  # arguments: the weight
    "special",  # arguments: the numbers that are codes, and not amounts
    "categories",  # arguments: the values
    "ordered",  # arguments: the values, lowest first
    "one_hot",  # feature: the group's new name; arguments: its columns
    "constant_sum",  # feature: the first column; arguments: all the columns
    "lever",  # arguments: low, high; none for one that is true or false
    "name",  # arguments: the text; or a value, and its text
    "unit",  # arguments: the text
    "reason",  # one for each feature of the group. arguments: the text
]


@dataclass(frozen=True, slots=True)
class Declaration:
    kind: DeclarationKind
    feature: str
    arguments: tuple[Value, ...]
    source: Source


@dataclass(frozen=True, slots=True, eq=False)
class Effect:
    """`feature op bound :- body.` The bound is a Sum for a number, and a value for a category."""

    feature: str
    op: Operator
    bound: Sum | Value
    body: Formula
    source: Source


@dataclass(frozen=True, slots=True, eq=False)
class Shift:
    """`feature += amount :- body.`

    A structural equation grounds to shifts too. Each stands for the `piece` that held before or for the one
    that holds now, so at most one "old" and one "new" shift apply to a feature.
    """

    feature: str
    amount: Sum
    body: Formula
    source: Source
    piece: Literal["old", "new"] | None = None


def combinations(shifts: Sequence[Shift], most: int) -> list[tuple[Shift, ...]] | None:
    """The sets of one feature's shifts that may apply together, the empty one first; None if over `most`."""
    exclusive: dict[object, list[Shift]] = {}
    for shift in shifts:
        exclusive.setdefault(shift.piece or shift, []).append(shift)
    found: list[tuple[Shift, ...]] = [()]
    for group in exclusive.values():
        found += [(*others, shift) for shift in group for others in found]
        if len(found) > most:
            return None
    return found


@dataclass(frozen=True, slots=True, eq=False)
class Constraint:
    body: Formula
    source: Source


@dataclass(frozen=True, slots=True, eq=False)
class ChargeRule:
    """`cost(C) :- body.` C is a fixed `amount`, or else `proportional`, which counts as 0 below 0."""

    amount: float
    body: Formula
    source: Source
    proportional: Sum | None = None


@dataclass(frozen=True, slots=True, eq=False)
class WeightRule:
    """`weight(feature, W) :- body.` The body reads only old values."""

    feature: str
    weight: float
    direction: int  # of the actions that it prices: 1 for up, -1 for down, 0 for all
    body: Formula
    source: Source


@dataclass(frozen=True, slots=True, eq=False)
class Decision:
    """`label(L) :- body.`"""

    label: Value
    body: Formula
    source: Source


@dataclass(frozen=True, slots=True)
class GroundRules:
    effects: tuple[Effect, ...] = ()
    shifts: tuple[Shift, ...] = ()
    constraints: tuple[Constraint, ...] = ()
    charges: tuple[ChargeRule, ...] = ()
    weights: tuple[WeightRule, ...] = ()


@dataclass(frozen=True, slots=True)
class Kind:
    """What grounding must know of a feature. `categories` is None for a number.

    When `closed`, a category outside `categories` is a mistake. When not, they are only the ones seen so far.
    """

    categories: tuple[Value, ...] | None = None
    ordered: tuple[Value, ...] = ()
    closed: bool = True
    special: tuple[float, ...] = ()  # the numbers that are codes, and not amounts
