"""Twins: two people who differ by one intervention, and whom the model treats differently.

The two are written as one state of a doubled causal model, and a doubled model accepts that state when their
outcomes differ. Any of the searches can then find it, or prove that there is none.
"""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from c3g.causal.feature import Feature
from c3g.causal.intervention import Intervention
from c3g.causal.model import CausalModel
from c3g.causal.rows import encode_frame
from c3g.causal.transition import rewritten, starts_consistent
from c3g.language.formulas import Compare, Formula, Relation, Test, walk
from c3g.language.ground import Constraint, GroundRules
from c3g.language.logic import all_of, negated
from c3g.models.forms import Model, Scores
from c3g.models.targets import OWN_LABEL, Labels, Target, ask
from c3g.queries.audit.twin_models import DIFFER, TWINS, parting, twin_forms
from c3g.queries.audit.twin_network import Doubling
from c3g.solve.bound_model import BoundModel
from c3g.solve.budget import Budget
from c3g.solve.portfolio import solve
from c3g.solve.query import Query, as_matrix

FIRST_TRY = 0.25  # seconds for each case at first: any witness will do, so none is polished for long


class Twins(NamedTuple):
    states: np.ndarray  # (2, features)
    actions: np.ndarray  # (1, features)
    outcomes: np.ndarray


@dataclass(frozen=True, eq=False)
class TwinJudge:
    """Asks the user's own model about both people."""

    problem: BoundModel
    doubled: CausalModel
    places: dict[tuple[str, bool], int]  # (feature, was) -> its position in the doubled causal model
    target: Target

    def people(self, states: np.ndarray) -> np.ndarray:
        """The first person of each doubled state, and then the second of each."""
        causal = self.problem.causal
        people = np.tile([feature.typical for feature in causal.features], (2, len(states), 1))
        for (name, was), place in self.places.items():
            if name in causal.index:
                people[int(not was), :, causal.index[name]] = states[:, place]
        return people.reshape(-1, len(causal.features))

    def outcomes(self, people: np.ndarray) -> np.ndarray:
        return np.asarray(ask(self.problem.imported, self.problem.frame(people), self.target))

    def differ(self, outcomes: np.ndarray) -> np.ndarray:
        first, second = np.split(outcomes if self.target is OWN_LABEL else self.target.accepts(outcomes), 2)
        return first != second

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        people = self.people(encode_frame(self.doubled, frame))
        return np.where(self.differ(self.outcomes(people)), DIFFER, DIFFER + 1)

    def probabilities(self, frame: pd.DataFrame) -> None:
        return None


def find_twins(
    problem: BoundModel, home: BoundModel, target: Target, deadline: float
) -> Twins | Literal["none", "unknown"]:
    """The first person meets the rules of `home`, and the actions and their effects are `problem`'s."""
    free = [p for p, feature in enumerate(problem.causal.features) if feature.actionable]
    doubling = Doubling(problem.causal, home.causal, sorted({*home.relevant, *free}))
    if not any(doubling.differs(problem.causal.names[position]) for position in problem.read):
        return "none"
    conditions, form = all_of([doubling.lawful, parting(problem, doubling)]), problem.form
    features = list(doubling.features.values())
    relations = [test for test in walk([conditions]) if isinstance(test, Relation)]
    if relations and isinstance(form, Scores) and not form.slopes:
        # Trees are searched far quicker without arithmetic. So each relation is first left free to hold or
        # not: a proof then stands all the more, and a witness is checked anyway.
        switches: dict[Test, Feature] = {
            test: Feature(f"r{n}", span=(0, 1)) for n, test in enumerate(relations)
        }
        (relaxed,) = rewritten(
            [conditions], lambda test: Compare(switches[test].name, ">", 0) if test in switches else test
        )
        doubled = _world([*features, *switches.values()], relaxed)
        twins = _search(problem, home, doubling, doubled, target, (time.monotonic() + deadline) / 2)
        if twins != "unknown":
            return twins
    return _search(problem, home, doubling, _world(features, conditions), target, deadline)


def _world(features: list[Feature], conditions: Formula) -> CausalModel:
    return CausalModel(features, GroundRules(constraints=(Constraint(negated(conditions), TWINS),)), "l1")


def _search(
    problem: BoundModel,
    home: BoundModel,
    doubling: Doubling,
    doubled: CausalModel,
    target: Target,
    deadline: float,
) -> Twins | Literal["none", "unknown"]:
    places = {key: doubled.index[name] for key, name in doubling.names.items()}
    judge = TwinJudge(problem, doubled, places, target)
    start = np.array([feature.typical for feature in doubled.features])

    cases, proved = [], doubling.exact
    for form in twin_forms(problem.imported, doubling, target):
        classes = tuple(range(len(form.intercept) if isinstance(form, Scores) else 2))
        model = Model(judge, form, tuple(doubled.names), classes)
        cases.append(BoundModel(doubled, model))
    patience = FIRST_TRY
    while cases and (left := deadline - time.monotonic()) > 0:
        case = cases.pop(0)
        limit = min(left, patience)
        found = solve(Query.of(case, Labels((DIFFER,))), start, Budget(limit))
        if found.status == "unknown":
            cases, patience = [*cases, case], patience * 3
        elif found.status != "infeasible":
            state = np.where(np.isnan(actions := as_matrix([found.actions], len(start))), start, actions)
            if twins := _verified(judge, home.causal, judge.people(state)):
                return twins
            proved = False
    return "none" if proved and not cases else "unknown"


def _verified(judge: TwinJudge, home: CausalModel, people: np.ndarray) -> Twins | None:
    """Only the first person and the actions are taken from the search."""
    actions = np.where([feature.actionable for feature in judge.problem.causal.features], people[1:], np.nan)
    done = Intervention(judge.problem.causal, people[:1], actions)
    states = np.vstack([people[:1], done.after])
    outcomes = judge.outcomes(states)
    valid = (
        home.truth(people[:1])(starts_consistent(home))[0]
        and done.admissible[0]
        and judge.differ(outcomes)[0]
    )
    return Twins(states, actions, outcomes) if valid else None
