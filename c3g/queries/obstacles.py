"""Everything that limits one question, and the question with some of it lifted."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np

from c3g.causal.feature import Feature
from c3g.causal.model import CausalModel
from c3g.language.formulas import reads
from c3g.language.ground import Declaration, Source
from c3g.queries import lifting
from c3g.queries.rowless.people import finest_step
from c3g.results.blockers import Blocker, on_constraint, on_feature, on_max_changes
from c3g.solve.bound_model import BoundModel
from c3g.solve.query import Query, Requirement

# What is easiest to give up comes first: the question's own limits, then limits on a move, then what a
# person is. A constraint on an immutable feature is more likely a fact of life than a limit.
TIERS = {
    **dict.fromkeys(("max_changes", "actionable"), 0),
    **dict.fromkeys(("missing", "range", "categories", "constraint"), 1),
    **dict.fromkeys(("data", "increasing", "decreasing", "indirect", "fact"), 2),
    "step": 3,  # it seldom helps, and lifting it takes a new ground program
    "immutable": 4,
}


@dataclass(frozen=True, eq=False)
class Obstacle:
    kind: str
    tier: int
    source: Source | None = None
    position: int | None = None
    declaration: Declaration | None = None

    def blocker(self, question: Query) -> Blocker:
        if self.position is not None:
            arguments = self.declaration.arguments if self.declaration else ()
            return on_feature(self.kind, question.features[self.position], self.source, arguments)
        return on_constraint(self.source) if self.source else on_max_changes(question.max_changes or 0)


def obstacles(problem: BoundModel, row: np.ndarray, question: Query) -> list[Obstacle]:
    found = [] if question.max_changes is None else [Obstacle("max_changes", TIERS["max_changes"])]
    for position in problem.relevant_with(question.subject):
        found += _on_feature(problem, position, question.features[position], row[position])
    constraints = problem.kept("constraints as obstacles", lambda: _constraints(problem.causal))
    return found + [each for each in constraints if each.source not in question.lifted]


def _constraints(causal: CausalModel) -> list[Obstacle]:
    facts: dict[Source, bool] = {}
    for each in causal.rules.constraints:
        fact = any(causal[name].immutable for name, _ in reads([each.body]))
        facts[each.source] = facts.get(each.source, False) or fact
    return [Obstacle("constraint", TIERS["fact" if fact else "constraint"], s) for s, fact in facts.items()]


def _on_feature(problem: BoundModel, position: int, feature: Feature, old: float) -> Iterator[Obstacle]:
    # A group's columns follow the group: that is how the data is spelled, and no limit.
    spelling = {group.source for group in problem.causal.one_hot_groups}
    for declaration in dict.fromkeys(feature.declarations):
        kind = declaration.kind
        if kind in TIERS and not (kind == "indirect" and declaration.source in spelling):
            name = "actionable" if kind == "indirect" and not declaration.source.line else kind
            if kind != "step" or finest_step(feature) != feature.step:
                yield Obstacle(name, TIERS[name], declaration.source, position, declaration)
    if feature.blank(old) and not feature.fillable:
        yield Obstacle("missing", TIERS["missing"], position=position)
    if feature.categories is None:
        has_data = np.isfinite(feature.span[0])
    else:
        has_data = lifting.known_choices(feature) not in ((), lifting.every_choice(problem, feature))
    if has_data:
        yield Obstacle("data", TIERS["data"], position=position)


def lift(
    problem: BoundModel, row: np.ndarray, question: Query, lifted: Collection[Obstacle]
) -> tuple[BoundModel, Query]:
    """Lifting only ever adds answers: what a lifted range or list allowed stays allowed."""
    features = list(question.features)
    for position in {each.position for each in lifted if each.position is not None}:
        own = [each for each in lifted if each.position == position]
        features[position] = _freed(problem, features[position], row, own)
    finer = {each.position for each in lifted if each.kind == "step"}
    if finer:  # a search takes its steps from the causal model
        causal = problem.causal
        stepped = [
            replace(f, step=features[p].step) if p in finer else f for p, f in enumerate(causal.features)
        ]
        problem = problem.under(stepped, causal.rules)
    return problem, replace(
        question,
        requirements=(Requirement(problem, question.target),),
        features=tuple(features),
        max_changes=None if any(each.kind == "max_changes" for each in lifted) else question.max_changes,
        lifted=question.lifted
        | {each.source for each in lifted if each.kind == "constraint" and each.source},
    )


def _freed(problem: BoundModel, feature: Feature, row: np.ndarray, lifted: list[Obstacle]) -> Feature:
    kinds, gone = {each.kind for each in lifted}, [each.declaration for each in lifted]
    declarations = [d for d in feature.declarations if d not in gone]
    if "missing" in kinds:
        declarations.append(lifting.fillable(feature))
    if feature.categories is not None:
        seen = lifting.known_choices(feature)
        if "data" in kinds or not seen:
            seen = lifting.every_choice(problem, feature)
        return feature.variant(declarations=tuple(declarations), seen=seen)
    span = feature.known_span
    if span is None or "data" in kinds or not np.isfinite(feature.span[0]):
        span = lifting.widest_span(problem, feature, row)
    step = finest_step(feature) if "step" in kinds else feature.step
    return feature.variant(declarations=tuple(declarations), span=span, step=step)
