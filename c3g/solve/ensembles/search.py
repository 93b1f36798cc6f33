"""The search for tree ensembles.

The rules become a short list of options for each group of features, and bounds on the trees prove which choice
of options is best. Where the rules tie too many features for that, clingo takes the whole question.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from c3g.models.forms import Scores
from c3g.solve.ensembles.goal import Goal
from c3g.solve.ensembles.grounded import GroundedSearch
from c3g.solve.ensembles.leaves import Leaves
from c3g.solve.ensembles.listing import Listing, TooManyOptions
from c3g.solve.ensembles.options import Case, Options
from c3g.solve.ensembles.outward import Outcome, search_outward
from c3g.solve.ensembles.space import Actions, Space
from c3g.solve.ensembles.terms import Terms
from c3g.solve.ensembles.uses import Uses
from c3g.solve.facts import Shape
from c3g.solve.problem import Problem
from c3g.solve.question import Found, Question, as_matrix


class EnsembleSearch:
    def __init__(self, problem: Problem, shape: Shape) -> None:
        self.problem, self.shape, start = problem, shape, time.monotonic()
        form = problem.model.form
        assert isinstance(form, Scores)
        self.leaves = problem.kept(Leaves, lambda: Leaves(problem.world, form))
        self.listing = Listing(problem, shape, self.leaves)
        self._unpaid = time.monotonic() - start  # setting up counts against the first row's time

    def __call__(self, rows: np.ndarray, question: Question) -> Iterator[Found]:
        problem, target, uses = self.problem, question.target, Uses(self.problem.world, question)
        for row in np.ascontiguousarray(rows):
            deadline, self._unpaid = time.monotonic() + question.time_limit - self._unpaid, 0.0
            try:
                cases = self.listing.cases(row, uses)
            except TooManyOptions:
                grounded = problem.kept(
                    (self.shape, target), lambda: GroundedSearch(problem, self.shape, target)
                )
                yield grounded.best(row, question, deadline)
                continue
            terms = problem.kept((Terms, target), lambda: Terms(self.leaves, Goal(problem.model, target)))
            judge = partial(self._judge, row, question)
            space_of = partial(Space, self.leaves, terms, uses.limits, judge, deadline)
            outcome = (
                search_outward(cases, space_of) if question.subject is None else _furthest(cases, space_of)
            )
            if outcome.bound == np.inf:
                yield Found("infeasible") if outcome.actions is None else Found("optimal", outcome.actions)
            elif outcome.actions is None:
                yield Found("unknown", lower_bound=uses.least_cost(outcome.bound))
            else:
                yield Found("feasible", outcome.actions, uses.least_cost(outcome.bound))

    def _judge(self, row: np.ndarray, question: Question, answers: list[Actions]) -> np.ndarray:
        states = self.problem.apply(row, as_matrix([*answers], len(row)), question).after
        return self.problem.reaches(states, question.target)


def _furthest(cases: list[Case], space_of: Callable[[Case], Space]) -> Outcome:
    """First how far the subject can go, and then the cheapest way to get it there."""
    groups = {options for case in cases for options in case}
    depths = np.unique([-height for o in groups if o.heights is not None for height in o.heights.tolist()])

    def places(options: Options) -> np.ndarray:
        return np.zeros(len(options)) if options.heights is None else depths.searchsorted(-options.heights)

    ranked = {options: options.ranked(places(options)) for options in groups}
    far = search_outward([[ranked[options] for options in case] for case in cases], space_of)
    if far.actions is None or far.bound < np.inf:
        return far
    there = {o: o if o.heights is None else o.only(places(o) == round(far.rank)) for o in groups}
    narrowed = ([there[options] for options in case] for case in cases)
    cheapest = search_outward([case for case in narrowed if all(case)], space_of)
    return far._replace(bound=0.0) if cheapest.actions is None else cheapest
