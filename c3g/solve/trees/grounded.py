"""The whole question in clingo: the trees beside the encodings that rule models use."""

from __future__ import annotations

import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cached_property
from threading import TIMEOUT_MAX
from typing import Any

import numpy as np

from c3g.models.forms import Scores
from c3g.models.targets import Target
from c3g.solve.asp.facts import Facts, Shape
from c3g.solve.asp.offers import Offers
from c3g.solve.asp.optimum import optimum
from c3g.solve.asp.solver import AnswerSet, Part, Solver
from c3g.solve.bound_model import BoundModel
from c3g.solve.query import Query, Solution, as_matrix
from c3g.solve.trees.tree_facts import tree_facts

ENCODINGS = ("formulas", "effects", "cells", "admissible", "questions", "trees")
GRACE = 0.1  # seconds after the deadline in which a thread may still hand in its work


def done_by(job: Future[Any], deadline: float) -> bool:
    return job.done() or bool(wait([job], min(deadline + GRACE - time.monotonic(), TIMEOUT_MAX)).done)


class GroundedSearch:
    """Grounding cannot be interrupted, so it runs in a thread. If it is late, it serves the next row."""

    def __init__(self, problem: BoundModel, shape: Shape, target: Target) -> None:
        assert isinstance(problem.form, Scores)
        self.problem, self.shape, self.target, self.form = problem, shape, target, problem.form
        self._worker = ThreadPoolExecutor(1)

    def best(self, row: np.ndarray, question: Query, deadline: float) -> Solution:
        job = self._worker.submit(self._best, row, question, deadline)
        return job.result() if done_by(job, deadline) else Solution("unknown")

    @cached_property
    def _offers(self) -> Offers:
        facts = Facts(self.problem, self.shape, tests=self.form.splits)
        trees = tree_facts(self.problem.imported, self.target, facts.formulas)
        return Offers(facts, Solver(ENCODINGS, [*facts.lines, *trees]))

    def _best(self, row: np.ndarray, question: Query, deadline: float) -> Solution:
        """The program lets through all that is near the cut-off, so the model itself sifts its answers."""
        offers = self._offers
        (given,) = offers.of_rows(row[None])

        def solve(priced: tuple[Part, ...]) -> AnswerSet:
            return offers.solver.solve((given, *priced), deadline)

        while time.monotonic() < deadline:
            found = optimum(offers, row, question, solve)
            if found.status in ("infeasible", "unknown"):
                return found
            state = self.problem.apply(row, as_matrix([found.actions], len(row)), question).after
            if self.problem.reaches(state, question.target)[0]:
                return found
            self._exclude(state, offers.solver)
        return Solution("unknown")

    def _exclude(self, state: np.ndarray, solver: Solver) -> None:
        """Every state that ends in the same leaves gets the same outcome."""
        truth, reached = self.problem.causal.truth(state), solver.atoms("reached", 2)
        leaves = []
        for number, tree in enumerate(self.form.trees):
            node = 0
            while tree.split[node] >= 0:
                node = int((tree.yes if truth(self.form.splits[tree.split[node]])[0] else tree.no)[node])
            if node:
                leaves.append(reached[number, node])
        with solver.control.backend() as backend:
            backend.add_rule([], [literal for literal in leaves if literal])
