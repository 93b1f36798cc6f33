"""The search for tree ensembles.

The rules become a short list of options for each group of features, and bounds on the trees prove which
choice of options is best. Where the rules tie too many features for that, clingo takes the whole question.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from c3g.language.ground import Source
from c3g.models.forms import Scores
from c3g.solve.asp.facts import Shape
from c3g.solve.bound_model import BoundModel
from c3g.solve.query import Query, Solution, as_matrix
from c3g.solve.trees.goal import Goal
from c3g.solve.trees.grounded import GroundedSearch, done_by
from c3g.solve.trees.leaves import Leaves
from c3g.solve.trees.listing import Listing, TooManyOptions
from c3g.solve.trees.options import Case, Options
from c3g.solve.trees.outward import Outward
from c3g.solve.trees.space import Actions, Space
from c3g.solve.trees.terms import Terms
from c3g.solve.trees.uses import Uses

# With no more leaves for each feature than this, trees share few features, and each one's bound spends the
# whole budget on its own. An integer program then does better.
THIN = 100
PATIENCE = 30  # rounds before a thin ensemble's row goes to the integer program
LEAST_SECONDS = 0.6  # that it is worth starting with
TIED = Source("tied to too many features")


class EnsembleSearch:
    def __init__(self, problem: BoundModel, shape: Shape) -> None:
        self.problem, self.shape = problem, shape
        # A large forest takes longer to lay out than a short time limit, so that is done on the side.
        self._leaves = problem.kept(Leaves, self._lay_out)

    def __call__(self, rows: np.ndarray, question: Query) -> Iterator[Solution]:
        uses = Uses(self.problem.causal, question)
        for row in np.ascontiguousarray(rows):
            deadline = time.monotonic() + question.time_limit
            yield self._best(row, uses, deadline) if done_by(self._leaves, deadline) else Solution("unknown")

    @cached_property
    def listing(self) -> Listing:
        return Listing(self.problem, self.shape, self._leaves.result())

    def _lay_out(self) -> Future[Leaves]:
        assert isinstance(self.problem.form, Scores)
        return ThreadPoolExecutor(1).submit(Leaves, self.problem.causal, self.problem.form)

    def _best(self, row: np.ndarray, uses: Uses, deadline: float) -> Solution:
        problem, question, target = self.problem, uses.question, uses.question.target
        leaves = self.listing.leaves
        try:
            cases = self.listing.cases(row, uses)
        except TooManyOptions:
            return self._grounded(row, question, deadline)
        terms = problem.kept((Terms, target), lambda: Terms(leaves, Goal(problem.imported, target)))
        judge = partial(self._judge, row, question)
        space_of = partial(Space, leaves, terms, uses.limits, judge, deadline)
        if question.subject is not None:
            return _furthest(cases, space_of, uses)

        outward, programmed = Outward(cases, space_of, uses.whole), Solution("unknown")
        if len(leaves) <= THIN * len(problem.read) and question.aim == "cheapest":
            # It is better at closing the gap under an answer than at proving that there is none.
            stalled = outward.run(PATIENCE).bound < np.inf and outward.actions is not None
            if stalled and (left := deadline - time.monotonic()) > LEAST_SECONDS:
                programmed = self._programmed(row, replace(question, time_limit=left * 2 / 3))
            if programmed.proved:
                return programmed
        found = _found(outward.run(), uses)
        if found.proved or question.aim != "cheapest":
            return found
        return self._cheaper(row, question, [found, programmed])

    def _grounded(self, row: np.ndarray, question: Query, deadline: float) -> Solution:
        """If clingo runs out of time, an answer that leaves the tied features alone is better than none."""
        problem, shape, target = self.problem, self.shape, question.target
        spare = Solution("unknown")
        if question.aim == "cheapest" and any(question.features[p].actionable for p in problem.causal.ruled):
            apart = [
                f.without_actions(TIED) if p in problem.causal.ruled else f
                for p, f in enumerate(question.features)
            ]
            uses = Uses(problem.causal, replace(question, features=tuple(apart)))
            if actions := self._best(row, uses, time.monotonic() + min(question.time_limit / 4, 0.2)).actions:
                spare = Solution("feasible", actions)
        found = problem.kept((shape, target), lambda: GroundedSearch(problem, shape, target)).best(
            row, question, deadline
        )
        if found.proved or question.aim != "cheapest":
            return found
        return self._cheaper(row, question, [found, spare])

    def _programmed(self, row: np.ndarray, question: Query) -> Solution:
        from c3g.solve.milp.search import ArithmeticSearch  # most rows never need it

        search = self.problem.kept(
            (ArithmeticSearch, self.shape), lambda: ArithmeticSearch(self.problem, self.shape)
        )
        return next(search(row[None], question))

    def _cheaper(self, row: np.ndarray, question: Query, unproved: list[Solution]) -> Solution:
        """The bound may meet the cost while only a tie is still open."""
        bound = max(found.lower_bound for found in unproved)
        answers = [found.actions for found in unproved if found.status == "feasible"]
        if not answers:
            return Solution("unknown", lower_bound=bound)
        costs = self.problem.apply(row, as_matrix(answers, len(row)), question).cost
        return Solution("optimal" if costs.min() <= bound else "feasible", answers[costs.argmin()], bound)

    def _judge(self, row: np.ndarray, question: Query, answers: list[Actions]) -> np.ndarray:
        states = self.problem.apply(row, as_matrix([*answers], len(row)), question).after
        return self.problem.reaches(states, question.target)


def _found(outward: Outward, uses: Uses) -> Solution:
    if outward.bound == np.inf:
        return Solution("infeasible") if outward.actions is None else Solution("optimal", outward.actions)
    if outward.actions is None:
        return Solution("unknown", lower_bound=uses.least_cost(outward.bound))
    return Solution("feasible", outward.actions, uses.least_cost(outward.bound))


def _furthest(cases: list[Case], space_of: Callable[[Case], Space], uses: Uses) -> Solution:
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
    return Solution("feasible", far.actions) if cheapest.actions is None else _found(cheapest, uses)
