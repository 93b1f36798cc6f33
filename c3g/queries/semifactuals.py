"""Semifactuals. The default, "even if", is the most that can change on the way to a counterfactual."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from c3g.language.ground import Source
from c3g.models.targets import opposites
from c3g.solve.budget import Budget
from c3g.solve.portfolio import solve, solve_rows
from c3g.solve.query import INFEASIBLE, UNKNOWN, Query, Solution

OFF_THE_WAY = Source("not on the way to the cheapest counterfactual")
UNREAD = Source("not read by the model")


def semifactuals(query: Query, rows: np.ndarray) -> Iterator[Solution]:
    """`solve_rows` for any aim. The counterfactuals of an "even if" may take half of each row's budget."""
    if query.aim != "costliest":
        yield from solve_rows(query, rows)
        return
    searches = [solve_rows(flipped, rows) for flipped in _flipped(query)]
    for row in rows:
        budget = Budget(query.time_limit, query.work_limit / 2)
        yield _even_if(query, row, [[next(search) for search in searches]], budget)


def solve_any(query: Query, row: np.ndarray, budget: Budget) -> Solution:
    """`solve` for any aim."""
    if query.aim != "costliest":
        return solve(query, row, budget)
    # An alternative that cannot lie on the way to the cheapest counterfactual takes another route.
    routes = [replace(query, avoid=()), query] if query.avoid else [query]
    solved = ([solve(flipped, row, budget.share(1 / 2)) for flipped in _flipped(each)] for each in routes)
    return _even_if(query, row, solved, budget)


def _flipped(query: Query) -> list[Query]:
    """The counterfactual queries: one for each way in which the first model can miss its target."""
    targets = opposites(query.target)
    shares = 2 * max(1, len(targets))
    seconds, work = query.time_limit / shares, query.work_limit / shares
    cheapest = replace(query, aim="cheapest", max_changes=None, time_limit=seconds, work_limit=work)
    return [cheapest.with_target(target) for target in targets]


def _on_the_way(query: Query, row: np.ndarray, counterfactuals: list[Solution], budget: Budget) -> Solution:
    ways = [each.actions for each in counterfactuals if each.found]
    if not ways:
        return INFEASIBLE
    cheapest = ways[int(query.apply(row, ways).cost.argmin())]
    features = tuple(
        feature.between(row[p], cheapest[p]) if p in cheapest else feature.without_actions(OFF_THE_WAY)
        for p, feature in enumerate(query.features)
    )
    return solve(replace(query, features=features), row, budget)


def _even_if(query: Query, row: np.ndarray, routes: Iterable[list[Solution]], budget: Budget) -> Solution:
    """Each of the `routes` has the answers to the counterfactual queries. They are tried in turn."""
    found, proved = INFEASIBLE, True
    for counterfactuals in routes:
        found = _on_the_way(query, row, counterfactuals, budget)
        proved &= all(each.proved for each in counterfactuals) and found.status != "unknown"
        if found.found:
            break

    if not found.found:
        read = {*query.model.read, *(query.causal.index[name] for name in query.causal.added)}
        anywhere = tuple(f if p in read else f.without_actions(UNREAD) for p, f in enumerate(query.features))
        found = solve(replace(query, features=anywhere), row, budget)
        # The way to a counterfactual that was missed might have led through a feature that is left out here.
        if not (found.found or proved) and any(
            query.features[p].actionable for p in {*query.relevant} - read
        ):
            return UNKNOWN
    return found._replace(status="feasible") if found.status == "optimal" and not proved else found
