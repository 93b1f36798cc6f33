"""Blockers are a minimal correction set: restrictions whose lifting gives an answer, with none to spare.

More and more are lifted, the easiest first, until there is an answer. Then as many as possible are put back.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np

from c3g.causal import grid
from c3g.language.ground import GroundRules
from c3g.queries.blockers.restrictions import (
    FAR_WIDTHS,
    STEP_KINDS,
    Restriction,
    as_blockers,
    lift,
    restrictions,
)
from c3g.queries.blockers.trial import SHARE, trial
from c3g.queries.relaxation import WIDTHS, under
from c3g.queries.semifactuals import solve_any
from c3g.results.blockers import Blocker, Cause
from c3g.solve.budget import Budget
from c3g.solve.query import INFEASIBLE, UNKNOWN, Query, Solution

# Each attempt lifts all up to a tier, but for one kind. Finer steps seldom help and are slow to set up, and
# together with far values they make more steps than a solver may manage.
ATTEMPTS = [(0, ""), (1, ""), (2, ""), (3, ""), (4, "step"), (4, "")]
LAST_RESORTS = [(5, ""), (6, "far"), (6, "")]
WORK_FOR_LAST_RESORTS = 1.0

Results: TypeAlias = dict[frozenset[Restriction], Solution]  # of the searches so far, by what was lifted


class Correction(NamedTuple):
    cause: Cause
    blockers: tuple[Blocker, ...] = ()
    solved: tuple[Query, Solution] | None = None  # the query with the blockers lifted, and its answer
    minimal: bool = True
    widths: int | None = None  # set where not every number could be tried


def correction_set(query: Query, row: np.ndarray, budget: Budget) -> Correction:
    """For a row that has no answer to the query."""
    trials, everything = _Trials(query, row, budget, {frozenset(): INFEASIBLE}), restrictions(query, row)
    candidates, found = trials.first(everything, ATTEMPTS)
    if not found.found:
        if budget.exhausted:
            return Correction("unknown")
        alone = _without_rules(lift(query, row, everything))
        unruled = trial(alone, row, budget.share(1, WORK_FOR_LAST_RESORTS))
        if unruled.status == "infeasible":
            return Correction("model", widths=None if _tries_every_number(alone) else FAR_WIDTHS)

        is_proved = found.proved
        last_resorts = _Trials(query, row, budget.share(1, WORK_FOR_LAST_RESORTS), trials.results)
        candidates, found = last_resorts.first(everything, LAST_RESORTS)
        if not found.found:
            if not is_proved or (query.causal.affected and not unruled.found):
                return Correction("unknown")
            exhaustive = found.proved and _tries_every_number(lift(query, row, everything))
            widths = None if exhaustive else FAR_WIDTHS if found.proved else WIDTHS
            return Correction("effects" if query.causal.affected else "model", widths=widths)

    lifted, found, minimal = trials.shrink(candidates, found)
    if len(lifted) > 1:
        # One blocker is simpler to lift than several, if it is no harder than the hardest of them.
        hardest = max(each.tier for each in lifted)
        others = [each for each in candidates if each not in lifted and each.tier <= hardest]
        if single := trials.single(others):
            (lifted, found), minimal = single, True

    relaxed = lift(query, row, lifted)
    if not found.proved:
        best = solve_any(relaxed, row, budget.share(SHARE))
        found = best if best.found else found
    return Correction("rules", as_blockers(query, lifted), (relaxed, found), minimal)


def _without_rules(query: Query) -> Query:
    """Without effects, the columns of a one-hot group must be set directly."""
    features = tuple(feature.lifting(*feature.declared("indirect")) for feature in query.features)
    return replace(under(query, query.causal.features, GroundRules()), features=features)


def _tries_every_number(query: Query) -> bool:
    """Whether the query has a step in every cell, so that a proof on its steps covers all numbers."""
    numbers = [query.features[p] for p in query.relevant if query.features[p].categories is None]
    return all(query.breakpoints.separating_step(each.name, each.step) == each.step for each in numbers)


class _Trials:
    """Searches of one row with different restrictions lifted."""

    def __init__(self, query: Query, row: np.ndarray, budget: Budget, results: Results) -> None:
        self.query, self.row, self.budget = query, row, budget
        # An "even if" follows the cheapest counterfactual, so lifting more can take its answer away.
        self.monotone = query.aim != "costliest"
        self.results = results

    def search(self, lifted: list[Restriction]) -> Solution:
        key = frozenset(lifted)
        for known, result in self.results.items():
            if known == key or (self.monotone and known > key and result.status == "infeasible"):
                return result
        if self.budget.exhausted:
            return UNKNOWN
        self.results[key] = trial(lift(self.query, self.row, lifted), self.row, self.budget)
        return self.results[key]

    def first(
        self, everything: list[Restriction], attempts: list[tuple[int, str]]
    ) -> tuple[list[Restriction], Solution]:
        """What the first attempt that has an answer lifts, and that answer; else the same for the last."""
        for tier, spared in attempts:
            lifted = [each for each in everything if each.tier <= tier and each.kind != spared]
            found = self.search(lifted)
            if found.found:
                break
        return lifted, found

    def shrink(self, lifted: list[Restriction], found: Solution) -> tuple[list[Restriction], Solution, bool]:
        """Puts back one after another, the hardest first. Also says whether the rest are proved needed."""
        used = self._used(lifted, found)
        if (again := self.search(used)).found:
            lifted, found = used, again
        minimal = True
        for restriction in sorted(lifted, key=lambda each: -each.tier):
            fewer = [each for each in lifted if each != restriction]
            without = self.search(fewer)
            if without.found:
                return self.shrink(fewer, without)
            minimal &= without.proved
        return lifted, found, minimal

    def single(self, candidates: list[Restriction]) -> tuple[list[Restriction], Solution] | None:
        """One that is enough alone. Where all of them together are not, one search shows it."""
        if self.search(candidates).found:
            for restriction in sorted(candidates, key=lambda each: each.tier):
                if (found := self.search([restriction])).found:
                    return [restriction], found
        return None

    def _used(self, lifted: list[Restriction], found: Solution) -> list[Restriction]:
        """Those that the answer seems to need lifted, which saves a search for each of the rest."""
        done = self.query.apply(self.row, [found.actions])
        broken, touched = set(done.broken(0)), done.direct[0] | done.changed[0]

        def is_used(restriction: Restriction) -> bool:
            kind, source, position, *_ = restriction
            if position is None:
                return source is None or source in broken
            if kind in STEP_KINDS:
                value, step = done.after[0, position], self.query.features[position].step
                return touched[position] and grid.round_up(value, step) != value
            # Of several ranges or lists, only the first is named as broken.
            return touched[position] and (
                source is None or source in broken or kind in ("range", "categories")
            )

        return [each for each in lifted if is_used(each)]
