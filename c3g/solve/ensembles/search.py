"""The search for tree ensembles.

The rules become a short list of options for each group of features, and bounds on the trees prove which
choice of options is best. Where the rules tie too many features for that, clingo takes the whole question.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from c3g.models.forms import Scores
from c3g.solve.ensembles.goal import Goal
from c3g.solve.ensembles.grounded import GroundedSearch
from c3g.solve.ensembles.leaves import Leaves
from c3g.solve.ensembles.listing import Listing, TooManyOptions
from c3g.solve.ensembles.options import Case, Options
from c3g.solve.ensembles.outward import Outward
from c3g.solve.ensembles.space import Actions, Space
from c3g.solve.ensembles.terms import Terms
from c3g.solve.ensembles.uses import Uses
from c3g.solve.facts import Shape
from c3g.solve.problem import Problem
from c3g.solve.question import Found, Question, as_matrix

# With no more leaves for each feature than this, trees share few features, and each one's bound spends the
# whole budget on its own. An integer program then does better.
THIN = 100
PATIENCE = 30  # rounds before a thin ensemble's row goes to the integer program
LEAST_SECONDS = 0.6  # that it is worth starting with


class EnsembleSearch:
    def __init__(self, problem: Problem, shape: Shape) -> None:
        self.problem, self.shape, start = problem, shape, time.monotonic()
        form = problem.model.form
        assert isinstance(form, Scores)
        self.leaves = problem.kept(Leaves, lambda: Leaves(problem.world, form))
        self.listing = Listing(problem, shape, self.leaves)
        self._unpaid = time.monotonic() - start  # setting up counts against the first row's time

    def __call__(self, rows: np.ndarray, question: Question) -> Iterator[Found]:
        uses = Uses(self.problem.world, question)
        for row in np.ascontiguousarray(rows):
            deadline, self._unpaid = time.monotonic() + question.time_limit - self._unpaid, 0.0
            yield self._best(row, uses, deadline)

    def _best(self, row: np.ndarray, uses: Uses, deadline: float) -> Found:
        problem, question, target = self.problem, uses.question, uses.question.target
        try:
            cases = self.listing.cases(row, uses)
        except TooManyOptions:
            grounded = problem.kept((self.shape, target), lambda: GroundedSearch(problem, self.shape, target))
            return grounded.best(row, question, deadline)
        terms = problem.kept((Terms, target), lambda: Terms(self.leaves, Goal(problem.model, target)))
        judge = partial(self._judge, row, question)
        space_of = partial(Space, self.leaves, terms, uses.limits, judge, deadline)
        if question.subject is not None:
            return _furthest(cases, space_of, uses)

        outward, programmed = Outward(cases, space_of, uses.whole), Found("unknown")
        if len(self.leaves) <= THIN * len(problem.read) and question.aim == "cheapest":
            if outward.run(PATIENCE).bound < np.inf and (left := deadline - time.monotonic()) > LEAST_SECONDS:
                programmed = self._programmed(row, replace(question, time_limit=left * 2 / 3))
            if programmed.status in ("optimal", "infeasible"):
                return programmed
        found = _found(outward.run(), uses)
        if found.status in ("optimal", "infeasible") or question.aim != "cheapest":
            return found
        return self._cheaper(row, question, [found, programmed])

    def _programmed(self, row: np.ndarray, question: Question) -> Found:
        from c3g.solve.arithmetic.search import ArithmeticSearch  # it needs scipy

        search = self.problem.kept(
            (ArithmeticSearch, self.shape), lambda: ArithmeticSearch(self.problem, self.shape)
        )
        return next(search(row[None], question))

    def _cheaper(self, row: np.ndarray, question: Question, unproved: list[Found]) -> Found:
        """The bound may meet the cost while only a tie is still open."""
        bound = max(found.lower_bound for found in unproved)
        answers = [found.actions for found in unproved if found.status == "feasible"]
        if not answers:
            return Found("unknown", lower_bound=bound)
        costs = self.problem.apply(row, as_matrix(answers, len(row)), question).cost
        return Found("optimal" if costs.min() <= bound else "feasible", answers[costs.argmin()], bound)

    def _judge(self, row: np.ndarray, question: Question, answers: list[Actions]) -> np.ndarray:
        states = self.problem.apply(row, as_matrix([*answers], len(row)), question).after
        return self.problem.reaches(states, question.target)


def _found(outward: Outward, uses: Uses) -> Found:
    if outward.bound == np.inf:
        return Found("infeasible") if outward.actions is None else Found("optimal", outward.actions)
    if outward.actions is None:
        return Found("unknown", lower_bound=uses.least_cost(outward.bound))
    return Found("feasible", outward.actions, uses.least_cost(outward.bound))


def _furthest(cases: list[Case], space_of: Callable[[Case], Space], uses: Uses) -> Found:
    """First how far the subject can go, and then the cheapest way to get it there."""
    groups = {options for case in cases for options in case}
    depths = np.unique([-height for o in groups if o.heights is not None for height in o.heights.tolist()])

    def places(options: Options) -> np.ndarray:
        return np.zeros(len(options)) if options.heights is None else depths.searchsorted(-options.heights)

    ranked = {options: options.ranked(places(options)) for options in groups}
    far = Outward([[ranked[options] for options in case] for case in cases], space_of).run()
    if far.actions is None or far.bound < np.inf:
        return _found(far, uses)
    there = {o: o if o.heights is None else o.only(places(o) == round(far.rank)) for o in groups}
    narrowed = ([there[options] for options in case] for case in cases)
    cheapest = Outward([case for case in narrowed if all(case)], space_of).run()
    return Found("feasible", far.actions) if cheapest.actions is None else _found(cheapest, uses)
