"""A state in which a rule needs a value that is undefined, such as `1 / 0`, is not admissible.

That is stated here as ordinary constraints. A rule needs a value unless its other conditions settle the
matter, as in Kleene's three-valued logic: `:- income > 0, debt / income > 0.4.` allows an income of 0.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace

from c3g.language.formulas import (
    FALSE,
    AllOf,
    AtLeast,
    Compare,
    Formula,
    Not,
    Operator,
    Relation,
    Sum,
    parts_of,
    walk,
)
from c3g.language.ground import Constraint, Kind, Source
from c3g.language.logic import all_of, any_of, at_least, negated
from c3g.language.operations import outside_domain
from c3g.language.substitution import compared, present
from c3g.language.writing import write_sum


def undefined(total: Sum) -> Formula:
    """That some operation in the sum is outside its domain."""
    return any_of(compared(argument, op, Sum()) for argument, op in _faults([total]))


def _faults(sums: Iterable[Sum]) -> list[tuple[Sum, Operator]]:
    """Each argument that has a domain, and how it compares with 0 outside that."""
    found: dict[tuple[Sum, Operator], None] = {}
    for operation in (operation for total in sums for operation in total.operations()):
        if outside := outside_domain(operation):
            place, op = outside
            found[operation.arguments[place], op] = None
    return list(found)


def on_amounts(total: Sum, kind: Callable[[str], Kind]) -> Formula:
    """That the sum reads no missing value and no special code."""
    read = total.reads()
    codes = [Compare(name, "=", code, was) for name, was in read for code in kind(name).special]
    return all_of([present(read), *map(negated, codes)])


class Definedness:
    """Gathers the constraints of one file's rules."""

    def __init__(self, kind: Callable[[str], Kind]) -> None:
        self._kind = kind
        self.constraints: list[Constraint] = []
        # For each formula that holds an operation with a domain: that it surely holds, and that it may.
        self._verdicts: dict[Formula, tuple[Formula, Formula]] = {}
        self._seen: set[Formula] = set()

    def of_head(self, total: Sum, body: Formula, source: Source) -> None:
        if total.nonlinear:
            self._forbid(all_of([undefined(total), body, on_amounts(total, self._kind)]), [total], source)

    def of_body(self, body: Formula, source: Source) -> None:
        for formula in walk([body], self._seen):
            if verdict := self._verdict(formula):
                self._verdicts[formula] = verdict
        if body in self._verdicts:
            surely, possibly = self._verdicts[body]
            sums = [test.sum for test in walk([body]) if isinstance(test, Relation)]
            self._forbid(all_of([possibly, negated(surely)]), sums, source)

    def _forbid(self, body: Formula, sums: list[Sum], source: Source) -> None:
        """The rule's text gets a comment, since nobody would see a constraint in it."""
        if body is not FALSE:
            faults = " or ".join(f"{write_sum(argument)} {op} 0" for argument, op in _faults(sums))
            text = f"{source.text} % undefined if {faults}"
            self.constraints.append(Constraint(body, replace(source, text=text)))

    def _verdict(self, formula: Formula) -> tuple[Formula, Formula] | None:
        if isinstance(formula, Relation):
            doubt = all_of([undefined(formula.sum), present(formula.sum.reads())])
            return None if doubt is FALSE else (formula, any_of([formula, doubt]))
        parts = parts_of(formula)
        if not any(part in self._verdicts for part in parts):
            return None
        surely, possibly = zip(*(self._verdicts.get(part, (part, part)) for part in parts), strict=True)
        if isinstance(formula, Not):
            return negated(possibly[0]), negated(surely[0])
        if isinstance(formula, AtLeast):
            bound, weights = formula.bound, formula.weights
            return at_least(bound, weights, surely), at_least(bound, weights, possibly)
        joined = all_of if isinstance(formula, AllOf) else any_of
        return joined(surely), joined(possibly)
