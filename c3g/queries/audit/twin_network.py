"""A twin network: a person before and after an intervention, as a single state.

It has each feature twice where the intervention can make the two differ, and once where it cannot.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from c3g.causal import grid
from c3g.causal.domains import common_step, extent, finest_step
from c3g.causal.feature import Feature, Interval
from c3g.causal.model import CausalModel
from c3g.causal.transition import Transition, moves, starts_consistent, value_of
from c3g.language.evaluate import OPERATORS
from c3g.language.formulas import FALSE, TRUE, Changed, Compare, Formula, Missing, Relation, Sum, Test
from c3g.language.logic import all_of, negated
from c3g.language.substitution import compared, rewritten

MOST_STEPS = 1e10  # on one axis: a finer grid is beyond the solvers' precision


class TwinNetwork(Transition):
    """The first person meets the rules of `population`. The second follows by an intervention in `causal`."""

    def __init__(self, causal: CausalModel, population: CausalModel, positions: Sequence[int]) -> None:
        super().__init__(causal)
        self.features: dict[str, Feature] = {}
        self.names: dict[tuple[str, bool], str] = {}  # (feature, was) -> its name here
        self.exact = True  # whether the steps hold every value that effects can lead to
        for feature in (population.features[position] for position in positions):
            step = 1.0 if feature.categories is not None else finest_step(feature)
            name = self._add(feature, extent(feature), step)
            self.names[feature.name, True] = self.names[feature.name, False] = name

        parts = [starts_consistent(population), self.constraints()]
        moving = causal.downstream(p for p in positions if causal.features[p].actionable)
        for position in [*(p for p in positions if p not in causal.affected), *causal.affected]:
            if position in moving:
                feature = causal.features[position]
                self.names[feature.name, False] = self._second(position)
                parts.append(self.of_feature(position, self._on_step(feature)))
        (self.relation,) = self.restated([all_of(parts)])  # holds for just the states that are such twins

    def people(self, states: np.ndarray) -> np.ndarray:
        """(2, states, features): the first person and the second. What nothing reads has a typical value."""
        people = np.tile([feature.typical for feature in self.causal.features], (2, len(states), 1))
        columns = dict(zip(self.features, states.T, strict=True))
        for (name, was), own in self.names.items():
            if name in self.causal.index:
                people[0 if was else 1, :, self.causal.index[name]] = columns[own]
        return people

    def differs(self, name: str) -> bool:
        return self.names[name, True] != self.names[name, False]

    def restated(self, formulas: Iterable[Formula]) -> list[Formula]:
        """Formulas on old and new values, as formulas on the network's features."""
        return rewritten(formulas, self._restated)

    def _restated(self, test: Test) -> Formula:
        match test:
            case Missing():
                return FALSE
            case Changed():
                same = moves(self.causal[test.feature], "=") if self.differs(test.feature) else TRUE
                return negated(self.restated([same])[0])
            case Relation():
                terms = [t._replace(feature=self.names[t.feature, t.was], was=False) for t in test.sum.terms]
                return compared(Sum(tuple(terms), test.sum.constant), test.op, Sum())
        feature = self.features[self.names[test.feature, test.was]]
        if feature.categories is None and test.op != "=" and not isinstance(test.value, str):
            at_ends = [OPERATORS[test.op](end, test.value) for end in feature.span]
            if at_ends[0] == at_ends[1]:
                return TRUE if at_ends[0] else FALSE
        return Compare(feature.name, test.op, test.value)

    def _on_step(self, feature: Feature) -> Formula:
        """People and effects may stand between the steps that an action keeps to."""
        if not feature.actionable or self._of(feature.name, was=False).step == feature.step:
            return TRUE
        new = value_of(feature.name)
        return compared(new, "=", self.rounded(feature, [new]))

    def _second(self, position: int) -> str:
        """Adds the second person's feature, wide and fine enough for wherever effects can carry it."""
        feature = self.causal.features[position]
        first = self.features[self.names[feature.name, True]]
        bounds = [e.bound for e in self.causal.effects.get(position, ()) if isinstance(e.bound, Sum)]
        amounts = [shift.amount for shift in self.causal.shifts.get(position, ())]
        ends = [
            *np.add(first.span, self._subset_extent(amounts)),
            *(e for b in bounds for e in self._extent(b)),
        ]
        margin = feature.step if bounds or amounts else 0.0
        low, high = min(ends) - margin, max(ends) + margin
        steps = [abs(t.coefficient) * self._of(t.feature, t.was).step for b in bounds for t in b.terms]
        step = common_step(first.step, *steps, *(bound.constant for bound in bounds))
        if (high - low) / step > MOST_STEPS and step < first.step:
            step, self.exact = first.step / 1000, False
        return self._add(feature, (low, high), step)

    def rounded(self, feature: Feature, sums: list[Sum]) -> Sum:
        low, high = self._subset_extent(sums)
        name = self._add(Feature(""), (low - feature.step, high + feature.step), feature.step)
        key = f"\0{name}"  # no column has such a name
        self.names[key, False] = name
        return value_of(key)

    def _of(self, name: str, was: bool) -> Feature:
        return self.features[self.names[name, was]]

    def _extent(self, total: Sum) -> np.ndarray:
        ends = [sorted(np.multiply(t.coefficient, self._of(t.feature, t.was).span)) for t in total.terms]
        return np.sum([(total.constant, total.constant), *ends], axis=0)

    def _subset_extent(self, sums: list[Sum]) -> Interval:
        """The least and greatest total of any subset of the sums."""
        ends = np.array([(0.0, 0.0), *map(self._extent, sums)])
        return np.minimum(ends[:, 0], 0).sum(), np.maximum(ends[:, 1], 0).sum()

    def _add(self, like: Feature, span: Interval, step: float) -> str:
        """The search starts at a typical value, so that a witness is as ordinary as can be."""
        name = f"f{len(self.features)}"
        if like.categories is not None:
            feature = Feature(name, categories=like.categories, seen=tuple(range(int(extent(like)[1]) + 1)))
        else:
            low, high = float(grid.round_up(span[0], step)), float(grid.round_down(span[1], step))
            typical = float(np.clip(grid.round_down(like.typical, step), low, high))
            feature = Feature(name, span=(low, high), step=step, width=high - low or 1.0, typical=typical)
        self.features[name] = feature if like.categories is None else replace(feature, span=extent(like))
        return name
