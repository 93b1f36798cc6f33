"""Everything that restricts a query's answers, and the query with some of it lifted."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from c3g.causal.domains import finest_step, known_choices
from c3g.causal.feature import Feature
from c3g.language.formulas import reads
from c3g.language.ground import Declaration, Source
from c3g.queries.relaxation import WIDTHS, every_choice, fillable, under, widest_span
from c3g.results.blockers import (
    Blocker,
    on_constraint,
    on_feature,
    on_max_changes,
    on_max_cost,
    on_other_model,
)
from c3g.results.safety import COMMON_SENSE
from c3g.solve.bound_model import BoundModel
from c3g.solve.memo import memoized
from c3g.solve.query import Query

FAR_WIDTHS = 100_000  # as a last resort, a linked number is tried this far beyond its range
FINE = 1000  # and on steps this many times finer than the data's

# What is easiest to give up comes first: the query's own limits, then limits on a move, then what a person
# is. A constraint on an immutable feature is more likely a fact of life than a limit.
TIERS = {
    **dict.fromkeys(("max_changes", "max_cost", "actionable"), 0),
    **dict.fromkeys(("missing", "range", "categories", "constraint", "also"), 1),
    **dict.fromkeys(("data", "increasing", "decreasing", "indirect", "fact"), 2),
    "step": 3,
    "immutable": 4,
    "far": 5,  # the data's range again, for values that lie very far outside it
    "grain": 6,  # the data's own step
}
STEP_KINDS = ("step", "grain")  # lifting these takes a new compilation of the models


class Restriction(NamedTuple):
    kind: str  # a key of TIERS
    source: Source | None = None
    position: int | None = None
    declaration: Declaration | None = None
    requirement: int | None = None  # for a further model: its place in the query

    @property
    def tier(self) -> int:
        is_drafted = self.source is not None and self.source.file == COMMON_SENSE
        return 0 if is_drafted and self.kind not in STEP_KINDS else TIERS[self.kind]


def restrictions(query: Query, row: np.ndarray) -> list[Restriction]:
    found = [] if query.max_changes is None else [Restriction("max_changes")]
    found += [Restriction("max_cost")] if query.max_cost < np.inf else []
    found += [Restriction("also", requirement=place) for place in range(1, len(query.requirements))]
    for position in query.relevant:
        found += _declared(query, position)
        found += _implied(query, position, row[position])
    return found + [each for each in _constraints(query.model) if each.source not in query.lifted]


def _declared(query: Query, position: int) -> Iterator[Restriction]:
    feature = query.features[position]
    # A group's columns follow the group: that is how the data is spelled, and no limit.
    spelling = {group.source for group in query.causal.one_hot_groups}
    for declaration in dict.fromkeys(feature.declarations):
        kind, source = str(declaration.kind), declaration.source
        if kind not in TIERS or (kind == "indirect" and source in spelling):
            continue
        if kind == "indirect" and not source.line:
            kind = "actionable"
        if kind != "step" or finest_step(feature) != feature.step:
            yield Restriction(kind, source, position, declaration)


def _implied(query: Query, position: int, old: float) -> Iterator[Restriction]:
    """Those that nobody stated."""
    feature = query.features[position]
    if feature.blank(old) and not feature.fillable:
        yield Restriction("missing", position=position)
    if feature.categories is not None:
        if known_choices(feature) not in ((), every_choice(_models(query), feature)):
            yield Restriction("data", position=position)
        return
    if np.isfinite(feature.span[0]):
        yield Restriction("data", position=position)
    if feature.name in query.breakpoints.linked:
        yield Restriction("far", position=position)
    if fine_step(query, feature) != finest_step(feature):
        yield Restriction("grain", position=position)


@memoized
def _constraints(model: BoundModel) -> list[Restriction]:
    causal, kinds = model.causal, dict[Source, str]()
    for constraint in causal.rules.constraints:
        kinds.setdefault(constraint.source, "constraint")
        if any(causal[name].immutable for name, _ in reads([constraint.body])):
            kinds[constraint.source] = "fact"
    return [Restriction(kind, source) for source, kind in kinds.items()]


def fine_step(query: Query, feature: Feature) -> float:
    """A step that has a value in every cell between breakpoints, or else just a much finer one."""
    step = finest_step(feature)
    return query.breakpoints.separating_step(feature.name, step) or float(f"{step / FINE:.12g}")


def lift(query: Query, row: np.ndarray, lifted: Collection[Restriction]) -> Query:
    """Lifting only ever adds answers: what a lifted range or list allowed stays allowed."""
    features = list(query.features)
    for position in {each.position for each in lifted if each.position is not None}:
        own = [each for each in lifted if each.position == position]
        features[position] = _freed(query, features[position], row, own)
    if any(each.kind in STEP_KINDS for each in lifted):  # a back end takes its steps from the causal model
        pairs = zip(query.causal.features, features, strict=True)
        query = under(query, [old.variant(step=new.step) for old, new in pairs], query.causal.rules)
    constraints = {each.source for each in lifted if each.position is None and each.source}
    max_changes = None if Restriction("max_changes") in lifted else query.max_changes
    dropped = {each.requirement for each in lifted}
    kept = tuple(each for place, each in enumerate(query.requirements) if place not in dropped)
    return replace(
        query,
        requirements=kept,
        features=tuple(features),
        max_changes=max_changes,
        max_cost=np.inf if Restriction("max_cost") in lifted else query.max_cost,
        lifted=query.lifted | constraints,
    )


def _freed(query: Query, feature: Feature, row: np.ndarray, lifted: list[Restriction]) -> Feature:
    kinds, gone = {each.kind for each in lifted}, [each.declaration for each in lifted]
    declarations = [declaration for declaration in feature.declarations if declaration not in gone]
    if "missing" in kinds:
        declarations.append(fillable(feature))
    if feature.categories is not None:
        seen = known_choices(feature)
        if "data" in kinds or not seen:
            seen = every_choice(_models(query), feature)
        return feature.variant(declarations=tuple(declarations), seen=seen)

    span = feature.known_span
    if span is None or kinds & {"data", "far"} or not np.isfinite(feature.span[0]):
        span = widest_span(query.breakpoints, feature, row, FAR_WIDTHS if "far" in kinds else WIDTHS)
    if feature.is_lever:  # nobody can wait less than not at all
        span = span[0] if feature.range[0] < 0 else 0.0, span[1] if feature.range[1] > 0 else 0.0
    step = feature.step
    if "grain" in kinds:
        step = fine_step(query, feature)
    elif "step" in kinds:
        step = finest_step(feature)
    return feature.variant(declarations=tuple(declarations), span=span, step=step)


def as_blockers(query: Query, lifted: Collection[Restriction]) -> tuple[Blocker, ...]:
    """The restrictions in the user's terms, which do not tell how far a range or a step had to give way."""
    found = []
    for kind, source, position, declaration, requirement in lifted:
        if requirement is not None:
            model, target = query.requirements[requirement]
            found.append(on_other_model(model.imported.name, target))
            continue
        if kind == "max_cost":
            found.append(on_max_cost(query.max_cost))
            continue
        if position is None:
            found.append(on_constraint(source) if source else on_max_changes(query.max_changes or 0))
            continue
        feature = query.features[position]
        if kind == "grain":
            source = next((each.source for each in feature.declared("step")), None)
            found.append(on_feature("step", feature, source, (feature.step,)))
        elif kind != "far":
            found.append(on_feature(kind, feature, source, declaration.arguments if declaration else ()))
        elif np.isfinite(feature.span[0]):
            found.append(on_feature("data", feature, None))
    return tuple(dict.fromkeys(found))


def _models(query: Query) -> list[BoundModel]:
    return [model for model, _ in query.requirements]
