"""Formulas with their tests replaced."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace

from c3g.language.evaluate import OPERATORS
from c3g.language.formulas import (
    FALSE,
    MIRRORED,
    TRUE,
    AllOf,
    AnyOf,
    AtLeast,
    Changed,
    Compare,
    Formula,
    Helper,
    Missing,
    Not,
    Operation,
    Operator,
    Relation,
    Sum,
    Term,
    Test,
    reads,
    walk,
)
from c3g.language.logic import all_of, any_of, at_least, negated


def rewritten(formulas: Iterable[Formula], rewrite: Callable[[Test], Formula]) -> list[Formula]:
    """The formulas with each test replaced."""
    formulas, new = list(formulas), dict[Formula, Formula]()
    for formula in walk(formulas):
        match formula:
            case Not():
                new[formula] = negated(new[formula.part])
            case AllOf():
                new[formula] = all_of(new[part] for part in formula.parts)
            case AnyOf() | Helper():
                new[formula] = any_of(new[part] for part in formula.parts)
            case AtLeast():
                new[formula] = at_least(formula.bound, formula.weights, [new[part] for part in formula.parts])
            case _:
                new[formula] = rewrite(formula)
    return [new[formula] for formula in formulas]


def added(*parts: tuple[float, Sum]) -> Sum:
    """The sum of each expression times its factor."""
    factors: dict[tuple[str, bool], float] = {}
    sizes: dict[tuple[str, bool], float] = {}  # what cancels to a mere share of this is gone
    multiples: dict[Operation, float] = {}
    for factor, part in parts:
        for coefficient, name, was in part.terms:
            factors[name, was] = factors.get((name, was), 0.0) + factor * coefficient
            sizes[name, was] = abs(factor * coefficient)
        for coefficient, operation in part.nonlinear:
            multiples[operation] = multiples.get(operation, 0.0) + factor * coefficient
    return Sum(
        tuple(Term(factor, *key) for key, factor in factors.items() if abs(factor) > 1e-14 * sizes[key]),
        sum(factor * part.constant for factor, part in parts),
        tuple((factor, operation) for operation, factor in multiples.items() if factor),
    )


def renamed(total: Sum, rename: Callable[[Term], Term]) -> Sum:
    """The sum with each term replaced, however deep."""
    nonlinear = tuple((factor, operation_renamed(each, rename)) for factor, each in total.nonlinear)
    return added((1, Sum(tuple(map(rename, total.terms)), total.constant, nonlinear)))


def operation_renamed(operation: Operation, rename: Callable[[Term], Term]) -> Operation:
    return Operation(operation.function, tuple(renamed(each, rename) for each in operation.arguments))


def as_old(term: Term) -> Term:
    return term._replace(was=True)


def compared(left: Sum, op: Operator, right: Sum) -> Formula:
    """`left op right`, as the simplest test that says so."""
    difference = added((1, left), (-1, right))
    constant = difference.constant
    if difference.is_constant:
        return TRUE if OPERATORS[op](round(constant, 12), 0) else FALSE
    if len(difference.terms) > 1 or difference.nonlinear:
        return Relation(difference, op)
    ((factor, name, was),) = difference.terms
    value = -constant / factor if abs(factor) == 1 else float(f"{-constant / factor:.14g}")
    return Compare(name, op if factor > 0 else MIRRORED[op], value, was)


def beforehand(formula: Formula) -> Formula:
    """The formula as it reads on the state before, with nothing changed."""

    def earlier(test: Test) -> Formula:
        if isinstance(test, Relation):
            simplest = compared(renamed(test.sum, as_old), test.op, Sum())
            # A feature that cancels out must still be there, as any comparison fails on a missing value.
            olds = [(name, True) for name, _ in test.sum.reads()]
            return all_of([simplest, present(old for old in olds if old not in reads([simplest]))])
        return FALSE if isinstance(test, Changed) else replace(test, was=True)

    return rewritten([formula], earlier)[0]


def present(read: Iterable[tuple[str, bool]]) -> Formula:
    """That none of these (feature, was) pairs is missing."""
    return all_of(Not(Missing(*each)) for each in dict.fromkeys(read))
