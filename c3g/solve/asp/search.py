"""The search for rule models."""

from __future__ import annotations

import time
from collections.abc import Iterator
from functools import partial

import numpy as np

from c3g.models.forms import DecisionList
from c3g.solve.asp.facts import Facts, Shape
from c3g.solve.asp.offers import Offers
from c3g.solve.asp.optimum import optimum
from c3g.solve.asp.solver import AnswerSet, Part, Solver
from c3g.solve.bound_model import BoundModel
from c3g.solve.query import Query, Solution

ENCODINGS = ("formulas", "effects", "cells", "admissible", "questions", "decision")
MOST_KNOWN = 200_000  # parts, which are kept alive with their solutions


class RuleSearch:
    def __init__(self, problem: BoundModel, shape: Shape) -> None:
        assert isinstance(problem.form, DecisionList)
        self.labels = problem.form.labels
        facts = Facts(problem, shape)
        self.solver = Solver(ENCODINGS, facts.lines)
        self.offers = Offers(facts, self.solver)
        # Rows that differ only where it does not matter make the same offers, and are solved once.
        self._known: dict[tuple[Part, ...], AnswerSet] = {}

    def __call__(self, rows: np.ndarray, question: Query) -> Iterator[Solution]:
        wanted = tuple(np.flatnonzero(question.target.accepts(self.labels)).tolist())
        for row, given in zip(np.ascontiguousarray(rows), self.offers.of_rows(rows), strict=True):
            deadline = time.monotonic() + question.time_limit
            yield optimum(self.offers, row, question, partial(self._solve, given, deadline), wanted)

    def _solve(self, given: Part, deadline: float, priced: tuple[Part, ...]) -> AnswerSet:
        parts = given, *priced
        solution = self._known.get(parts) or self.solver.solve(parts, deadline)
        if solution.proved:
            if len(self._known) * len(parts) >= MOST_KNOWN:
                self._known.clear()
            self._known[parts] = solution
        return solution
