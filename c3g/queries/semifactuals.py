"""The semifactual that reads "even if": the most that can change, on the way to a counterfactual."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from c3g.language.ground import Source
from c3g.models.targets import opposites
from c3g.solve.portfolio import solve, solve_rows
from c3g.solve.query import Query, Solution, as_matrix

OFF_THE_WAY = Source("not on the way to the cheapest counterfactual")
UNREAD = Source("not read by the model")


def semifactuals(query: Query, rows: np.ndarray) -> Iterator[Solution]:
    return even_if(query, rows) if query.aim == "costliest" else solve_rows(query, rows)


def even_if(question: Query, rows: np.ndarray) -> Iterator[Solution]:
    """`question` aims for the costliest. The counterfactual may take half of its time."""
    problem, features = question.model, question.features
    read = {*problem.read, *(problem.causal.index[group.feature] for group in problem.causal.one_hot_groups)}
    anywhere = tuple(f if p in read else f.without_actions(UNREAD) for p, f in enumerate(features))
    idle = tuple(feature.without_actions(OFF_THE_WAY) for feature in features)
    flip = replace(question, aim="cheapest", max_changes=None, time_limit=question.time_limit / 2)
    flips = [solve_rows(flip.with_target(target), rows) for target in opposites(question.target)]
    for row in rows:
        deadline = time.monotonic() + question.time_limit
        ways = [next(found) for found in flips]
        answers = [way.actions for way in ways if way.actions]
        found = Solution("infeasible")
        if answers:
            way = problem.apply(row, as_matrix(answers, len(row)), flip)
            best = int(way.cost.argmin())
            narrowed = list(idle)
            for position, value in answers[best].items():
                narrowed[position] = features[position].between(row[position], value)
            left = deadline - time.monotonic()
            found = solve(replace(question, features=tuple(narrowed), time_limit=left), row)
        proved = all(way.proved for way in ways) and found.status != "unknown"
        if not found.actions:
            left = deadline - time.monotonic()
            found = solve(replace(question, features=anywhere, time_limit=left), row)
        yield found._replace(status="feasible") if found.status == "optimal" and not proved else found
