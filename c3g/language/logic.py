"""Connectives that fold away what is already known."""

from __future__ import annotations

from collections.abc import Iterable

from c3g.language.formulas import FALSE, TRUE, AllOf, AnyOf, AtLeast, Formula, Helper, Not

MAX_DEPTH = 150  # of a formula: evaluating and pickling it recurse


def all_of(parts: Iterable[Formula]) -> Formula:
    return _joined(AllOf, parts, TRUE, FALSE)


def any_of(parts: Iterable[Formula]) -> Formula:
    return _joined(AnyOf, parts, FALSE, TRUE)


def _joined(
    kind: type[AllOf] | type[AnyOf], parts: Iterable[Formula], neutral: Formula, decisive: Formula
) -> Formula:
    kept = tuple([part for part in parts if part is not neutral])
    if any(part is decisive for part in kept):
        return decisive
    return kind(kept) if len(kept) > 1 else kept[0] if kept else neutral


def negated(formula: Formula) -> Formula:
    if isinstance(formula, Not):
        return formula.part
    return FALSE if formula is TRUE else TRUE if formula is FALSE else Not(formula)


def at_least(bound: int, weights: Iterable[int], parts: Iterable[Formula]) -> Formula:
    weighed = list(zip(weights, parts, strict=True))
    bound -= sum(weight for weight, part in weighed if part is TRUE)
    undecided = [(weight, part) for weight, part in weighed if part is not TRUE and part is not FALSE]
    if bound <= 0:
        return TRUE
    if bound > sum(weight for weight, _ in undecided):
        return FALSE
    return AtLeast(bound, *zip(*undecided, strict=True))


def helper(name: str, bodies: Iterable[Formula]) -> Formula:
    kept = tuple([body for body in bodies if body is not FALSE])
    if any(body is TRUE for body in kept):
        return TRUE
    return Helper(name, kept) if kept else FALSE
