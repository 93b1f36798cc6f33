"""The audit of given rows: a counterfactual search for each, with actions on the audited features alone."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from c3g.models.targets import Target, opposites
from c3g.queries.audit.scopes import scopes
from c3g.results.audit import RowAudit, Witness
from c3g.solve import verify
from c3g.solve.batch import Batch
from c3g.solve.duplicates import distinct_rows
from c3g.solve.jobs import solve_all
from c3g.solve.portfolio import solve_rows
from c3g.solve.query import Query, as_matrix


def audit_rows(batch: Batch, names: tuple[str, ...]) -> RowAudit:
    """With a target, the outcome changes when a row gains it or loses it."""
    rows, before, both = batch.rows, batch.before, scopes(batch.model, names)
    assert isinstance(rows, pd.DataFrame)
    status = np.full(len(rows), "safe", object)
    actions, after = np.full(before.shape, np.nan), before.copy()
    for scope in both:
        safe_so_far = status == "safe"
        for members, target, share in _searches(batch):
            members = members[safe_so_far[members] & (status[members] != scope.status)]
            if not len(members):
                continue
            seconds, work = (
                batch.query.time_limit * share / len(both),
                batch.query.work_limit * share / len(both),
            )
            query = replace(Query.of(scope.model, target), time_limit=seconds, work_limit=work)
            first, copy_of = distinct_rows(query, before, members)
            solutions = solve_all(solve_rows, query, before[members[first]], n_jobs=1)
            taken = as_matrix([each.actions for each in solutions], before.shape[1])[copy_of]
            done = query.apply(before[members], taken)
            found = query.allows(done) & done.direct.any(axis=1)
            infeasible = np.array([each.status == "infeasible" for each in solutions])[copy_of]
            status[members[~infeasible]] = "unknown"
            status[members[found]] = scope.status
            actions[members[found]], after[members[found]] = taken[found], done.after[found]

    # The user's own model has the last word on every witness.
    new_outcome = batch.outcome
    if not np.isnan(actions).all():
        (new_outcome,) = verify.predict(batch.model, batch.query.target, rows, before, [after])
    for members, query in batch.groups:
        same = query.target.accepts(new_outcome[members]) == query.target.accepts(batch.outcome[members])
        status[members[same & (status[members] != "safe")]] = "unknown"

    witnesses: dict[int, Witness] = {}
    for scope in both:
        turned = np.flatnonzero(status == scope.status)
        if len(turned):
            outcomes = batch.outcome[turned].tolist(), new_outcome[turned].tolist()
            each = scope.witnesses(before[turned], actions[turned], *outcomes)
            witnesses.update(zip(turned.tolist(), each, strict=True))
    return RowAudit(names, rows.index, status, witnesses)


def _searches(batch: Batch) -> Iterator[tuple[np.ndarray, Target, float]]:
    """Some rows, a target that would change their outcome, and its share of each row's budget."""
    for members, query in batch.groups:
        has = query.target.accepts(batch.outcome[members])
        yield members[~has], query.target, 1.0
        others = opposites(query.target)
        for target in others:
            yield members[has], target, 1 / len(others)
