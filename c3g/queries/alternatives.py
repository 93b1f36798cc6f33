"""Really different routes, in cost order."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from c3g.solve.batch import Answers, Batch
from c3g.solve.bound_model import BoundModel
from c3g.solve.portfolio import solve
from c3g.solve.query import Query, Solution, as_matrix


def alternatives(batch: Batch, k: int) -> list[Answers]:
    query = batch.first_query
    if batch.is_done(np.zeros(1, int), query)[0]:
        return [batch.solve()]
    solved = []
    for solution in _ordered(query.model, batch.before[0], query, k):
        solved.append((query, solution))
        query = replace(query, avoid=(*query.avoid, frozenset(solution.actions)))
    return batch.check(solved)


def _ordered(problem: BoundModel, row: np.ndarray, question: Query, k: int) -> list[Solution]:
    """Up to `k` answers, none of which acts on all the features of an earlier one. They share the time."""
    first, *rest = _routes(problem, row, question, k)
    if all(found.status == "optimal" for found in rest):
        return [first, *rest]
    # Without proofs, a later search can find a cheaper answer than an earlier one did.
    costs = problem.apply(row, as_matrix([found.actions for found in rest], len(row)), question).cost
    kept = [first]
    for found in (rest[place] for place in np.argsort(costs, kind="stable")):
        if not any(earlier.actions.keys() <= found.actions.keys() for earlier in kept):
            kept.append(found)
    return kept


def _routes(problem: BoundModel, row: np.ndarray, question: Query, k: int) -> Iterator[Solution]:
    deadline = time.monotonic() + question.time_limit
    for left in range(k, 0, -1):
        # Most of the time goes to the answer in hand, since each later one is worth less.
        seconds = (deadline - time.monotonic()) * (1 if left == 1 else 2 / 3)
        found = solve(replace(question, time_limit=seconds), row)
        if found.actions or not question.avoid:
            yield found
        if not found.actions:
            return
        question = replace(question, avoid=(*question.avoid, frozenset(found.actions)))
