"""Really different routes, in cost order."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from c3g.solve.problem import Problem
from c3g.solve.question import Found, Question, as_matrix
from c3g.solve.search import search_one


def alternatives(problem: Problem, row: np.ndarray, question: Question, k: int) -> list[Found]:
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


def _routes(problem: Problem, row: np.ndarray, question: Question, k: int) -> Iterator[Found]:
    deadline = time.monotonic() + question.time_limit
    for left in range(k, 0, -1):
        # Most of the time goes to the answer in hand, since each later one is worth less.
        seconds = (deadline - time.monotonic()) * (1 if left == 1 else 2 / 3)
        found = search_one(problem, row, replace(question, time_limit=seconds))
        if found.actions or not question.avoid:
            yield found
        if not found.actions:
            return
        question = replace(question, avoid=(*question.avoid, frozenset(found.actions)))
