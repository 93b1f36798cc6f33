"""The search for rule models."""

from __future__ import annotations

import time
from collections.abc import Iterator

import numpy as np

from c3g.models.forms import DecisionList
from c3g.solve import prices
from c3g.solve.facts import Facts, Shape
from c3g.solve.offers import Offers, actions_in
from c3g.solve.problem import Problem
from c3g.solve.question import Found, Question
from c3g.solve.solver import Part, Solver

ENCODINGS = ("formulas", "effects", "cells", "admissible", "questions", "decision")


class RuleSearch:
    def __init__(self, problem: Problem, shape: Shape) -> None:
        assert isinstance(problem.model.form, DecisionList)
        self.labels = problem.model.form.labels
        facts = Facts(problem, shape)
        self.solver = Solver(ENCODINGS, facts.lines)
        self.offers = Offers(facts, self.solver)

    def __call__(self, rows: np.ndarray, question: Question) -> Iterator[Found]:
        wanted = tuple(np.flatnonzero(question.target.accepts(self.labels)).tolist())
        # Rows that differ only where it does not matter make the same offers, and are solved once.
        known: dict[tuple[Part, ...], Found] = {}
        for row, given in zip(np.ascontiguousarray(rows), self.offers.of_rows(rows), strict=True):
            yield self._solve(row, given, wanted, question, known)

    def _solve(
        self,
        row: np.ndarray,
        given: Part,
        wanted: tuple[int, ...],
        question: Question,
        known: dict[tuple[Part, ...], Found],
    ) -> Found:
        deadline = time.monotonic() + question.time_limit
        scale, found = prices.FINEST_SCALE, Found("unknown")
        while True:
            offers = self.offers.of_features(row, question.features, scale)
            priced = *offers.values(), self.offers.of_question(question, scale, wanted)
            parts = given, *priced
            if parts in known:
                return known[parts]
            capped = any(offer.capped for offer in priced)
            if not (capped and question.aim == "costliest"):
                shown, costs, proved = self.solver.solve(parts, deadline)
                if shown is None:
                    return known.setdefault(parts, Found("infeasible") if proved else found)
                found = Found("feasible", actions_in(shown, offers))
                if not proved:
                    return found
                if not capped or 0 <= costs.get(prices.COST, 0) < prices.CAP:
                    return known.setdefault(parts, found._replace(status="optimal"))
            scale /= prices.COARSER
