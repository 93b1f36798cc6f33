"""What each effect reads, and the order in which effects settle."""

from __future__ import annotations

from c3g.errors import C3GError
from c3g.language.formulas import Relation, Sum, reads, walk
from c3g.language.graphs import components
from c3g.language.ground import Constraint, Effect, GroundRules, Shift, Source
from c3g.language.text import clash
from c3g.language.values import write_name


def right_side(rule: Effect | Shift) -> Sum:
    """An effect's bound, or a shift's amount. For a category, it is empty."""
    total = rule.bound if isinstance(rule, Effect) else rule.amount
    return total if isinstance(total, Sum) else Sum()


def summed(rule: Effect | Shift) -> list[tuple[str, bool]]:
    """The (feature, was) pairs in the right side."""
    return right_side(rule).reads()


def is_linear(rule: Effect | Shift | Constraint) -> bool:
    sums = [test.sum for test in walk([rule.body]) if isinstance(test, Relation)]
    sums += [] if isinstance(rule, Constraint) else [right_side(rule)]
    return not any(total.nonlinear for total in sums)


def inputs(rule: Effect | Shift) -> list[tuple[str, bool]]:
    """All the (feature, was) pairs that decide what the rule does to its feature."""
    return [*reads([rule.body]), *summed(rule)]


def causes_first(rules: GroundRules) -> list[str]:
    """The features that effects and shifts change, each after those whose new values it reads."""
    causes: dict[str, dict[str, Source]] = {}
    changes: list[Effect | Shift] = [*rules.effects, *rules.shifts]
    for rule in changes:
        found = causes.setdefault(rule.feature, {})
        for feature, was in inputs(rule):
            if not was:
                found.setdefault(feature, rule.source)
    order = []
    for group in components(causes, causes):
        if len(group) > 1 or group[0] in causes.get(group[0], ()):
            raise _cycle(group, causes)
        if group[0] in causes:
            order.append(group[0])
    return order


def _cycle(group: list[str], causes: dict[str, dict[str, Source]]) -> C3GError:
    members = set(group)
    cause_of: dict[str, str] = {}
    feature = group[0]
    while feature not in cause_of:
        cause_of[feature] = next(cause for cause in causes[feature] if cause in members)
        feature = cause_of[feature]
    path = list(cause_of)
    cycle = path[path.index(feature) :]
    sources = list(dict.fromkeys(causes[effect][cause_of[effect]] for effect in cycle))
    arrows = " -> ".join(map(write_name, [feature, *reversed(cycle)]))
    fix = f"Read the old value with was({write_name(feature)})"
    if len(cycle) > 1:
        fix = "Drop one direction, write it as a constraint (:- ...), or read an old value with was(...)"
    return clash(f"Effects form a cycle: {arrows}. {fix}.", *sources[:10])
