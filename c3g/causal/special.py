"""Special codes, such as -9 for "no record", restated as constraints and as conditions on effects."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace

from c3g.causal.feature import Feature
from c3g.language.formulas import Changed, Compare, Formula
from c3g.language.ground import Constraint, GroundRules
from c3g.language.logic import all_of, any_of, negated
from c3g.language.order import summed


def is_code(name: str, codes: Iterable[float], was: bool = False) -> Formula:
    return any_of(Compare(name, "=", code, was) for code in codes)


def off_the_codes(features: Iterable[Feature]) -> tuple[Constraint, ...]:
    """That no value changes to a code."""
    return tuple(
        Constraint(all_of([Changed(d.feature), is_code(d.feature, map(float, d.arguments))]), d.source)
        for feature in features
        for d in feature.declared("special")
    )


def with_special_codes(rules: GroundRules, features: Mapping[str, Feature]) -> GroundRules:
    """Nothing ends on a code. An effect or shift that would compute with one does not apply."""
    if not any(feature.special for feature in features.values()):
        return rules

    def only_on_amounts(body: Formula, read: list[tuple[str, bool]]) -> Formula:
        codes = (is_code(name, features[name].special, was) for name, was in dict.fromkeys(read))
        return all_of([body, *map(negated, codes)])

    effects = [replace(each, body=only_on_amounts(each.body, summed(each))) for each in rules.effects]
    shifts = [
        replace(each, body=only_on_amounts(each.body, [*summed(each), (each.feature, True)]))
        for each in rules.shifts
    ]
    landings = off_the_codes(features.values())
    return replace(
        rules, effects=tuple(effects), shifts=tuple(shifts), constraints=(*rules.constraints, *landings)
    )
