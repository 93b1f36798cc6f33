"""The features that rules tie together. What is done in one group leaves every other as it is."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from c3g.causal.model import CausalModel
from c3g.language.formulas import Sum, reads
from c3g.language.graphs import components
from c3g.language.ground import Charge, Constraint, Effect, GroundRules


@dataclass(frozen=True, eq=False)
class Group:
    members: tuple[int, ...]
    causal: CausalModel | None  # with this group's rules alone; None for one feature that no rule ties
    reads: tuple[int, ...]  # the features whose old values matter to it


def groups(causal: CausalModel, positions: Collection[int], still: Collection[int]) -> list[Group]:
    """A feature that is `still` keeps its value whatever is done, and so ties nothing."""
    rules: list[Effect | Constraint | Charge] = [*causal.rules.effects, *causal.rules.constraints]
    rules += causal.rules.charges
    links: dict[int | Effect | Constraint | Charge, list] = {position: [] for position in positions}
    read: dict[Effect | Constraint | Charge, set[int]] = {}
    for rule in rules:
        found = reads([rule.body])
        if isinstance(rule, Effect):
            found.append((rule.feature, False))
            found += [(t.feature, t.was) for t in rule.bound.terms] if isinstance(rule.bound, Sum) else []
        read[rule] = {causal.index[name] for name, _ in found}
        links[rule] = [
            causal.index[name] for name, was in found if not was and causal.index[name] not in still
        ]
        for position in links[rule]:
            links[position].append(rule)
    found_groups = []
    for component in map(set, components(links, links)):
        members = sorted(position for position in component if isinstance(position, int))
        own = [rule for rule in rules if rule in component]
        ground = GroundRules(
            effects=tuple(rule for rule in own if isinstance(rule, Effect)),
            constraints=tuple(rule for rule in own if isinstance(rule, Constraint)),
            charges=tuple(rule for rule in own if isinstance(rule, Charge)),
        )
        ruled = CausalModel(causal.features, ground, causal.cost) if own else None
        olds = sorted(set(members).union(*(read[rule] for rule in own)))
        found_groups.append(Group(tuple(members), ruled, tuple(olds)))
    return found_groups
