"""What is asked about a row. This is the one definition of a valid answer, and of the best one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from c3g.causal.breakpoints import Breakpoints
from c3g.causal.feature import Feature
from c3g.causal.intervention import Intervention
from c3g.causal.model import CausalModel
from c3g.causal.weights import weights_of
from c3g.language.ground import Source
from c3g.models.targets import Target
from c3g.solve import objective
from c3g.solve.bound_model import BoundModel
from c3g.solve.budget import Budget

Aim: TypeAlias = Literal["cheapest", "costliest", "highest", "lowest"]
Actions: TypeAlias = Mapping[int, float]  # a feature's position -> its new value

TIE = 1e-9  # two values of a level that differ by less, relative to a size above 1, are equal


class Requirement(NamedTuple):
    """A model, and the outcome that it must give."""

    model: BoundModel
    target: Target


@dataclass(frozen=True, eq=False)
class Query:
    """The best admissible intervention that meets every requirement. Any aim but "cheapest" must act.

    The models share one causal model. The first is the one that is being explained.
    """

    requirements: tuple[Requirement, ...]
    features: tuple[Feature, ...]  # the causal model's, with this query's own limits added or lifted
    max_changes: int | None = None
    avoid: tuple[frozenset[int], ...] = ()  # no answer acts on all the features of one of these
    lifted: frozenset[Source] = frozenset()  # constraints that do not bind
    aim: Aim = "cheapest"
    subject: int | None = None  # the feature to make highest or lowest, which must move that way
    time_limit: float = inf  # seconds for each row
    work_limit: float = inf  # for each row, in the units of `Budget`
    max_cost: float = inf  # only for the cheapest answer. Back ends cut off near it, `portfolio.py` exactly

    @classmethod
    def of(cls, model: BoundModel, target: Target) -> Query:
        """The cheapest way to the target, with no limits but the rules'."""
        return cls((Requirement(model, target),), model.causal.features)

    @property
    def model(self) -> BoundModel:
        return self.requirements[0].model

    @property
    def target(self) -> Target:
        return self.requirements[0].target

    @property
    def causal(self) -> CausalModel:
        return self.model.causal

    @property
    def breakpoints(self) -> Breakpoints:
        return self.model.breakpoints(*(model for model, _ in self.requirements[1:]))

    @cached_property
    def relevant(self) -> list[int]:
        """The positions of the features that can matter to an answer."""
        positions = {position for model, _ in self.requirements for position in model.relevant}
        return sorted(positions if self.subject is None else positions | {self.subject})

    @cached_property
    def levels(self) -> tuple[objective.Level, ...]:
        """The objective. Where there is a subject, its value comes before these."""
        return objective.levels(self.causal, self.features, costliest=self.aim == "costliest")

    def weights(self, rows: np.ndarray) -> np.ndarray:
        """(rows, features, 2): the weight of an action that goes up from the settled value, and down."""
        found = np.empty((len(rows), len(self.features), 2))
        found[:] = np.array([feature.weight for feature in self.features])[:, None]
        if self.causal.has_weight_rules:
            untouched = self.causal.truth(rows)
            for position in map(self.causal.index.__getitem__, self.causal.weight_rules):
                found[:, position] = weights_of(self.features[position], untouched)
        return found

    def with_target(self, target: Target) -> Query:
        return replace(self, requirements=(Requirement(self.model, target), *self.requirements[1:]))

    def budget(self) -> Budget:
        """A fresh budget for one row."""
        return Budget(self.time_limit, self.work_limit)

    def apply(self, before: np.ndarray, actions: np.ndarray | Sequence[Actions]) -> Intervention:
        matrix = actions if isinstance(actions, np.ndarray) else as_matrix(actions, len(self.features))
        return Intervention(self.causal, before, matrix, self.features, self.lifted)

    def allows(self, done: Intervention) -> np.ndarray:
        """Which interventions are admissible and within this query's limits, whatever the models say."""
        allowed = done.admissible.copy()
        if self.max_changes is not None:
            allowed &= done.direct.sum(axis=1) <= self.max_changes
        if self.max_cost < inf:
            allowed &= done.cost <= self.max_cost + TIE * max(1.0, self.max_cost)
        if self.aim != "cheapest":
            allowed &= done.direct.any(axis=1)
        for earlier in self.avoid:
            allowed &= ~done.direct[:, list(earlier)].all(axis=1)
        if self.subject is not None:
            # A missing value that is filled in counts as a rise.
            old = np.fmax(done.before[:, self.subject], -inf)
            new = done.after[:, self.subject]
            allowed &= new > old if self.aim == "highest" else new < old
            allowed &= ~self.has_coded_subject(done.before)
        return allowed

    def has_coded_subject(self, rows: np.ndarray) -> np.ndarray:
        """The rows whose subject is a special code, from which there is no way up or down."""
        if self.subject is None:
            return np.zeros(len(rows), bool)
        return np.isin(rows[:, self.subject], self.features[self.subject].special)

    def accepts(self, done: Intervention) -> np.ndarray:
        """Which interventions are answers."""
        accepted = self.allows(done)
        for model, target in self.requirements:
            accepted[accepted] = model.reaches(done.after[accepted], target)
        return accepted

    def key(self, done: Intervention) -> np.ndarray:
        """(interventions, levels): the objective's values, the most important first. Less is better."""
        key = np.zeros((len(done.after), len(self.levels)))
        key[:, 0] = self.levels[0].sign * done.cost
        for position in np.flatnonzero(done.direct.any(axis=0)).tolist():
            rows = done.direct[:, position]
            old, start, end = (stage[rows, position] for stage in (done.before, done.settled, done.after))
            weights = done.weights(position)[rows].T if self.causal.has_weight_rules else None
            for place, level in enumerate(self.levels[1:], start=1):
                key[rows, place] += level.price(self.features[position], start, end, old, weights)
        if self.subject is None:
            return key
        steps = done.after[:, self.subject] / self.features[self.subject].step
        return np.column_stack([-steps if self.aim == "highest" else steps, key])

    def best(self, done: Intervention, among: np.ndarray) -> int:
        """The best of the interventions at the positions `among`."""
        return int(among[best_of(self.key(done)[among])])


class Solution(NamedTuple):
    """What a search found for one row."""

    status: Literal["optimal", "feasible", "infeasible", "unknown"]
    actions: Actions = {}  # noqa: RUF012  (never written to)
    lower_bound: float = 0.0  # on the cheapest cost, where that is not proved

    @property
    def proved(self) -> bool:
        return self.status in ("optimal", "infeasible")

    @property
    def found(self) -> bool:
        return self.status in ("optimal", "feasible")


UNKNOWN, INFEASIBLE = Solution("unknown"), Solution("infeasible")


def best_of(keys: np.ndarray) -> int:
    """The position of the best of some rows of `Query.key`; the first, if they are tied."""
    among = np.arange(len(keys))
    for values in keys.T:
        least = values[among].min()
        among = among[values[among] <= least + TIE * max(1.0, abs(least))]
    return int(among[0])


def as_matrix(actions: Sequence[Actions], width: int) -> np.ndarray:
    """Interventions as the rows of a matrix, with NaN where there is no action."""
    matrix = np.full((len(actions), width), np.nan)
    for row, each in zip(matrix, actions, strict=True):
        for position, value in each.items():
            row[position] = value
    return matrix
