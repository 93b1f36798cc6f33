"""Audits: can a change to these features alone change the outcome?

A rule such as "husbands are male" can hide that the model treats women otherwise. So where no admissible
change turns the outcome, the question is asked again with the rules set aside.
"""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from c3g.causal.domains import extent, finest_step
from c3g.causal.feature import Feature
from c3g.causal.intervention import Intervention
from c3g.causal.model import CausalModel
from c3g.errors import C3GError
from c3g.language.ground import Declaration, GroundRules, Source
from c3g.models.targets import opposites
from c3g.queries.audit.everybody import find_twins
from c3g.results.audit import ModelAudit, RowAudit, Witness
from c3g.results.changes import changes_of
from c3g.solve.batch import Batch
from c3g.solve.bound_model import BoundModel
from c3g.solve.query import Query, Requirement

NOT_AUDITED = Source("not audited")
BANS = "immutable", "indirect", "increasing", "decreasing"


class Audited:
    """The problem with actions on the audited features alone: under the rules, and with them set aside."""

    def __init__(self, problem: BoundModel, positions: Sequence[int]) -> None:
        causal = problem.causal
        self.names = tuple(causal.names[position] for position in positions)
        _check(causal, self.names)
        features = [
            _freed(f, causal) if f.name in self.names else f.without_actions(NOT_AUDITED)
            for f in causal.features
        ]
        self.bound = problem.under(features, causal.rules)
        # Effects still follow the change, but none holds an audited feature in place.
        effects = tuple(effect for effect in causal.rules.effects if effect.feature not in self.names)
        rules = GroundRules(effects, causal.rules.shifts)
        self.loose = problem.under(list(map(self._loosened, features)), rules)

    def _loosened(self, feature: Feature) -> Feature:
        if feature.name not in self.names:
            return feature.lifting(*feature.declared("immutable", "increasing", "decreasing", "range"))
        fillable = Declaration("fillable", feature.name, (), NOT_AUDITED)
        return replace(feature, declarations=(*feature.declarations, fillable))

    def witnesses(
        self, problem: BoundModel, before: np.ndarray, actions: np.ndarray, outcomes: Sequence[np.ndarray]
    ) -> list[Witness]:
        done = Intervention(problem.causal, before, actions)
        ruled = done if problem is self.bound else Intervention(self.bound.causal, before, actions)
        # Rows differ mostly in what the witness leaves alone, so each distinct one is put in words once.
        moved = np.flatnonzero((done.changed | done.direct).any(axis=0))
        stages = np.hstack([stage[:, moved] for stage in (done.before, done.settled, done.after)])
        known, found = {}, []
        for row, (outcome, new_outcome) in enumerate(zip(*outcomes, strict=True)):
            if (key := stages[row].tobytes()) not in known:
                known[key] = tuple(changes_of(done, row))
            broken = () if ruled.admissible[row] else tuple(ruled.broken(row))
            found.append(Witness(known[key], outcome, new_outcome, broken))
        return found


def audit_rows(asking: Batch, positions: Sequence[int]) -> RowAudit:
    """With a target, the outcome changes when a row gains it or loses it."""
    audited, rows = _audited(asking.model, positions), asking.rows
    assert isinstance(rows, pd.DataFrame)
    asked: list[tuple[np.ndarray, list[Query]]] = []
    for members, question in asking.groups:
        has = question.target.accepts(asking.outcome[members])
        losing = [question.with_target(target) for target in opposites(question.target)]
        asked += [(members[~has], [question]), (members[has], losing)]

    status, witnesses = np.full(len(rows), "safe", object), dict[int, Witness]()
    for problem, verdict in ((audited.bound, "changes"), (audited.loose, "forbidden")):
        undecided = status == "safe"
        for members, questions in asked:
            for question in questions:
                left = members[undecided[members] & (status[members] != verdict)]
                if not len(left):
                    continue
                question = replace(
                    question,
                    requirements=(Requirement(problem, question.target),),
                    features=problem.causal.features,
                )
                some = rows if len(left) == len(rows) else rows.iloc[left]
                found = Batch(question, some, asking.before[left]).solve()
                turned = (found.status == "optimal") | (found.status == "feasible")
                status[left[found.status == "unknown"]], status[left[turned]] = "unknown", verdict
                if turned.any():
                    outcomes = found.outcome[turned], found.new_outcome[turned]
                    each = audited.witnesses(problem, found.before[turned], found.actions[turned], outcomes)
                    witnesses.update(zip(left[turned].tolist(), each, strict=True))
    return RowAudit(audited.names, rows.index, status, witnesses)


def audit_everybody(question: Query, positions: Sequence[int]) -> ModelAudit:
    problem = question.model
    problem.need_form("audit")
    audited, deadline = _audited(problem, positions), time.monotonic() + question.time_limit
    for each, verdict in ((audited.bound, "changes"), (audited.loose, "forbidden")):
        twins = find_twins(each, problem, question.target, deadline)
        if twins == "unknown":
            return ModelAudit(audited.names, "unknown")
        if not isinstance(twins, str):
            outcomes = twins.outcomes[:1], twins.outcomes[1:]
            (witness,) = audited.witnesses(each, twins.states[:1], twins.actions, outcomes)
            shown = {p: problem.causal.features[p] for p in sorted({*problem.relevant, *positions})}
            original, state = (
                pd.Series({f.name: f.decode(values[p]) for p, f in shown.items()}, dtype=object)
                for values in twins.states
            )
            return ModelAudit(audited.names, verdict, witness, original, state)
    return ModelAudit(audited.names, "safe")


def _freed(feature: Feature, causal: CausalModel) -> Feature:
    """An audit compares people, so limits on what one person can do are lifted. Effects keep their steps."""
    freed = feature.lifting(*feature.declared(*BANS))
    stepless = feature.categories is None and causal.index[feature.name] not in causal.affected
    return replace(freed, step=finest_step(feature)) if stepless else freed


def _audited(problem: BoundModel, positions: Sequence[int]) -> Audited:
    distinct = tuple(dict.fromkeys(positions))
    return problem.kept(("audit", distinct), lambda: Audited(problem, distinct))


def _check(causal: CausalModel, names: Sequence[str]) -> None:
    if not names:
        raise C3GError("`features` is empty. Name at least one column to audit.")
    for name in names:
        for group in causal.one_hot_groups:
            if name in group.arguments:
                raise C3GError(f"{name!r} is one column of a one-hot group. Audit {group.feature!r} instead.")
        extent(causal[name])
