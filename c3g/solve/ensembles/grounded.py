"""The whole question in clingo: the trees beside the encodings that rule models use."""

from __future__ import annotations

import time

import numpy as np

from c3g.models.forms import Scores
from c3g.models.targets import Target
from c3g.solve.ensembles.tree_facts import tree_facts
from c3g.solve.facts import Facts, Shape
from c3g.solve.offers import Offers
from c3g.solve.optimum import optimum
from c3g.solve.problem import Problem
from c3g.solve.question import Found, Question, as_matrix
from c3g.solve.solver import Solver

ENCODINGS = ("formulas", "effects", "cells", "admissible", "questions", "trees")


class GroundedEnsemble:
    def __init__(self, problem: Problem, shape: Shape, target: Target) -> None:
        assert isinstance(problem.model.form, Scores)
        self.problem, self.form = problem, problem.model.form
        self.facts = facts = Facts(problem, shape, tests=self.form.splits)
        self.solver = Solver(ENCODINGS, [*facts.lines, *tree_facts(problem.model, target, facts.formulas)])
        self.offers = Offers(facts, self.solver)

    def best(self, row: np.ndarray, question: Question, deadline: float) -> Found:
        """The program lets through all that is near the cut-off, so the model itself sifts its answers."""
        (given,) = self.offers.of_rows(row[None])
        while time.monotonic() < deadline:
            found = optimum(
                self.offers, row, question, lambda parts: self.solver.solve((given, *parts), deadline)
            )
            if found.status in ("infeasible", "unknown"):
                return found
            state = self.problem.apply(row, as_matrix([found.actions], len(row)), question).after
            if self.problem.reaches(state, question.target)[0]:
                return found
            self._exclude(state)
        return Found("unknown")

    def _exclude(self, state: np.ndarray) -> None:
        """Every state that ends in the same leaves gets the same outcome."""
        truth, reached = self.problem.world.truth(state), self.solver.atoms("reached", 2)
        leaves = []
        for number, tree in enumerate(self.form.trees):
            node = 0
            while tree.split[node] >= 0:
                node = int((tree.yes if truth(self.form.splits[tree.split[node]])[0] else tree.no)[node])
            if node:
                leaves.append(reached[number, node])
        with self.solver.control.backend() as backend:
            backend.add_rule([], [literal for literal in leaves if literal])
