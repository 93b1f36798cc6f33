"""Answers that differ in the features that they act on: counterfactuals in order of cost, or semifactuals."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from c3g.queries.semifactuals import solve_any
from c3g.solve.batch import Answers, Batch
from c3g.solve.query import Query, Solution

SHARE = 2 / 3  # of what is left of the budget, for the answer in hand: each later one is worth less


def alternatives(batch: Batch, k: int) -> list[Answers]:
    """Up to `k` answers, none of which acts on all the features of an earlier one. They share one budget."""
    query, row = batch.first_query, batch.before[0]
    if batch.is_done(np.zeros(1, int), query)[0]:
        return [batch.solve()]
    budget, solved = query.budget(), list[tuple[Query, Solution]]()
    for number in range(1, k + 1):
        solution = solve_any(query, row, budget if number == k else budget.share(SHARE))
        if solution.found or not solved:
            solved.append((query, solution))
        if not solution.found or budget.exhausted:
            break
        query = _avoiding(query, solution)
    first, *rest = batch.check(_by_cost(solved, row) if query.aim == "cheapest" else solved)
    return [first, *(answers for answers in rest if not np.isnan(answers.cost[0]))]


def _by_cost(solved: list[tuple[Query, Solution]], row: np.ndarray) -> list[tuple[Query, Solution]]:
    """Without proofs, a later search can find a cheaper answer than an earlier one did. The first stays."""
    first, *rest = solved
    if all(solution.proved for _, solution in rest):
        return solved
    costs = first[0].apply(row, [solution.actions for _, solution in rest]).cost
    ordered = [first]
    for place in np.argsort(costs, kind="stable"):
        asked, solution = rest[place]
        query = _avoiding(*ordered[-1])
        if not set(asked.avoid) <= set(query.avoid):  # what was proved left out more answers than this does
            solution = Solution("feasible", solution.actions)
        if not any(earlier <= solution.actions.keys() for earlier in query.avoid):
            ordered.append((query, solution))
    return ordered


def _avoiding(query: Query, solution: Solution) -> Query:
    return replace(query, avoid=(*query.avoid, frozenset(solution.actions)))
