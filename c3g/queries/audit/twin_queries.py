"""Queries on a twin network, whose answers are two people that the model treats differently.

The model is read once on each person, and the two readings are the query's two requirements. So any back end
can find such a pair, or prove that there is none.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from c3g.causal.model import CausalModel
from c3g.causal.rows import encode_frame
from c3g.language.formulas import FALSE, TRUE, Compare, Formula, Missing, Test, reads
from c3g.language.ground import Constraint, GroundRules, Source
from c3g.language.logic import all_of, any_of, negated
from c3g.language.substitution import beforehand, rewritten
from c3g.models.forms import DecisionList, Model, Scores, Tree
from c3g.models.targets import OWN_LABEL, Labels, Target, opposites
from c3g.queries.audit.twin_network import TwinNetwork
from c3g.solve.bound_model import BoundModel
from c3g.solve.budget import Budget
from c3g.solve.query import Query, Requirement

TWINS = Source("twins")
# Setting the queries up cannot be interrupted, so it is paid for in advance.
WORK_PER_SPLIT = 4e-5
WORK_PER_NODE = 5e-5  # that lies above a split on which the two people may differ


def twin_queries(
    model: BoundModel, target: Target, network: TwinNetwork, budget: Budget
) -> list[Query] | None:
    """One for each way in which the two outcomes can differ. None where the budget cannot pay for them."""
    form = model.form
    assert form is not None
    forms: list[DecisionList | Scores]
    apart: Formula
    if isinstance(form, DecisionList):
        forms, apart = [_decisions_on(form, network, was) for was in (True, False)], TRUE
    else:
        differing = [n for n, split in enumerate(form.splits) if network.differs(reads([split])[0][0])]
        above = [_above(tree, differing) for tree in form.trees]
        work = len(form.splits) * WORK_PER_SPLIT + sum(map(len, above)) * WORK_PER_NODE
        if work > min(budget.work, budget.seconds):
            return None
        budget.spend(work)
        first, second = (_scores_on(form, network, was) for was in (True, False))
        forms = [first, second]
        apart = (
            TRUE if any(map(network.differs, form.slopes)) else _diverging(first, second, differing, above)
        )

    rules = GroundRules(constraints=(Constraint(negated(all_of([network.relation, apart])), TWINS),))
    causal = CausalModel(list(network.features.values()), rules, "l1")
    readings = []
    for person, own in enumerate(forms):
        predictor = _PersonPredictor(model, network, causal, person)
        readings.append(
            BoundModel(causal, Model(predictor, own, tuple(causal.names), model.classes, model.regressor))
        )

    pairs: list[tuple[Target, Target]]
    if target is OWN_LABEL:
        labels = form.labels if isinstance(form, DecisionList) else model.classes or ()
        pairs = [(Labels((label,)), Labels((label,), others=True)) for label in labels]
    else:
        pairs = [pair for other in opposites(target) for pair in ((other, target), (target, other))]
    return [Query(tuple(map(Requirement, readings, targets)), causal.features) for targets in pairs]


@dataclass(frozen=True, eq=False)
class _PersonPredictor:
    """Asks the user's own model about one of the two people."""

    model: BoundModel
    network: TwinNetwork
    causal: CausalModel  # of the network
    person: int

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        return self.model.imported.predictor.predict(self._own(frame))

    def probabilities(self, frame: pd.DataFrame) -> np.ndarray | None:
        return self.model.imported.predictor.probabilities(self._own(frame))

    def _own(self, frame: pd.DataFrame) -> pd.DataFrame:
        return self.model.frame(self.network.people(encode_frame(self.causal, frame))[self.person])


def _decisions_on(form: DecisionList, network: TwinNetwork, was: bool) -> DecisionList:
    bodies = network.restated(beforehand(each.body) if was else each.body for each in form.decisions)
    decisions = (replace(each, body=body) for each, body in zip(form.decisions, bodies, strict=True))
    return replace(form, decisions=tuple(decisions))


def _scores_on(form: Scores, network: TwinNetwork, was: bool) -> Scores:
    """Only the names change, so that each split keeps its shape."""
    splits = rewritten(form.splits, partial(_renamed, network, was))
    slopes = {network.names[name, was]: slope for name, slope in form.slopes.items()}
    limits = {network.names[name, was]: ends for name, ends in form.limits.items() if name in form.slopes}
    return replace(form, splits=tuple(splits), slopes=slopes, limits=limits, rounding=None)


def _renamed(network: TwinNetwork, was: bool, test: Test) -> Formula:
    assert isinstance(test, Compare | Missing)
    return replace(test, feature=network.names[test.feature, was])


def _above(tree: Tree, splits: list[int]) -> list[int]:
    """The nodes that have one of these splits, and their ancestors, with children before their parents."""
    parent, inner = np.zeros(len(tree.split), int), np.flatnonzero(tree.split >= 0)
    parent[tree.yes[inner]] = parent[tree.no[inner]] = inner
    marked, nodes = np.zeros(len(tree.split), bool), np.flatnonzero(np.isin(tree.split, splits))
    while len(nodes):
        marked[nodes] = True
        nodes = parent[nodes][~marked[parent[nodes]]]
    return np.flatnonzero(marked)[::-1].tolist()


def _diverging(first: Scores, second: Scores, differing: list[int], above: list[list[int]]) -> Formula:
    """That some tree sends the two people to different leaves.

    Any answer implies it. But without it, each person whose scores tie would have to be ruled out in turn.
    """
    apart: dict[int, Formula] = {}
    for split in differing:
        one, other = first.splits[split], second.splits[split]
        apart[split] = any_of([all_of([one, negated(other)]), all_of([negated(one), other])])
    ways = []
    for tree, nodes in zip(first.trees, above, strict=True):
        below: dict[int, Formula] = {}  # that the two part at this node or under it
        for node in nodes:
            split = tree.split[node]
            yes = all_of([first.splits[split], below.get(tree.yes[node], FALSE)])
            no = all_of([negated(first.splits[split]), below.get(tree.no[node], FALSE)])
            below[node] = any_of([yes, no, apart.get(split, FALSE)])
        ways.append(below.get(0, FALSE))
    return any_of(ways)
