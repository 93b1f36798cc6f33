"""Declarations about groups of columns, restated as effects and constraints."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from c3g.causal.feature import Feature
from c3g.language.formulas import AllOf, AnyOf, Changed, Compare, Not, Relation, Sum, Term
from c3g.language.ground import Constraint, Declaration, Effect


def one_hot_members(group: Declaration) -> Iterator[Declaration]:
    """The columns follow the group, so that a switch is one action."""
    for member in group.arguments:
        yield Declaration("indirect", str(member), (), group.source)


def one_hot_effects(group: Declaration, features: Mapping[str, Feature]) -> Iterator[Effect]:
    for member in map(str, group.arguments):
        chosen = Compare(group.feature, "=", member)
        for value, body in ((1, chosen), (0, Not(chosen))):
            bound = Sum((), value) if features[member].categories is None else value
            yield Effect(member, "=", bound, AllOf((body, Changed(group.feature))), group.source)


def constant_sum_constraint(group: Declaration, features: Mapping[str, Feature]) -> Constraint:
    """Rows hold values between steps, so the sum is kept to half of the finest step."""
    members = [str(member) for member in group.arguments]
    parts = [features[member] for member in members]
    # The step inferred for continuous data is only a precision, which the sum need not beat.
    precisions = [part.step for part in parts if part.continuous and part.step < 1]
    slack = max([min(part.step for part in parts), *precisions]) / 2
    change = tuple(term for member in members for term in (Term(1.0, member), Term(-1.0, member, was=True)))
    drifts = Relation(Sum(change, -slack), ">"), Relation(Sum(change, slack), "<")
    return Constraint(AnyOf(drifts), group.source)
