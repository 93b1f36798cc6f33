"""Which numbers are tied to each other, so that cells cannot stand for them."""

from __future__ import annotations

from c3g.language.formulas import Relation, Sum, walk
from c3g.models.forms import Scores
from c3g.solve.bound_model import BoundModel


def needs_arithmetic(problem: BoundModel) -> bool:
    form, rules = problem.form, problem.causal.rules
    relations = [test for test in walk(problem.bodies) if isinstance(test, Relation)]
    return (
        bool(rules.shifts)
        or (isinstance(form, Scores) and bool(form.slopes))
        or any(_new_values(relation.sum) > 1 for relation in relations)
        or any(isinstance(effect.bound, Sum) and _new_values(effect.bound) for effect in rules.effects)
    )


def _new_values(expression: Sum) -> int:
    return sum(not term.was for term in expression.terms)
