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


def compared(left: Sum, op: Operator, right: Sum) -> Formula:
    """`left op right`, as the simplest test that says so."""
    factors: dict[tuple[str, bool], float] = {}
    for sign, side in ((1, left), (-1, right)):
        for term in side.terms:
            key = term.feature, term.was
            factors[key] = factors.get(key, 0.0) + sign * term.coefficient
    terms = tuple(Term(factor, *key) for key, factor in factors.items() if abs(factor) > 1e-14)
    constant = left.constant - right.constant
    if not terms:
        return TRUE if OPERATORS[op](round(constant, 12), 0) else FALSE
    if len(terms) > 1:
        return Relation(Sum(terms, constant), op)
    ((factor, name, was),) = terms
    value = -constant / factor if abs(factor) == 1 else float(f"{-constant / factor:.14g}")
    return Compare(name, op if factor > 0 else MIRRORED[op], value, was)


def beforehand(formula: Formula) -> Formula:
    """The formula as it reads on the state before, with nothing changed."""

    def earlier(test: Test) -> Formula:
        if isinstance(test, Relation):
            terms = tuple(term._replace(was=True) for term in test.sum.terms)
            simplest = compared(Sum(terms, test.sum.constant), test.op, Sum())
            # A feature that cancels out must still be there, as any comparison fails on a missing value.
            cancelled = [term for term in terms if (term.feature, True) not in reads([simplest])]
            return all_of([simplest, present(cancelled)])
        return FALSE if isinstance(test, Changed) else replace(test, was=True)

    return rewritten([formula], earlier)[0]


def present(terms: Iterable[Term]) -> Formula:
    """That none of the terms reads a missing value."""
    return all_of(map(Not, dict.fromkeys(Missing(term.feature, term.was) for term in terms)))
