"""Chooses the search that fits the model and the rules."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from c3g.models.forms import DecisionList
from c3g.solve.asp.facts import Shape
from c3g.solve.asp.search import RuleSearch
from c3g.solve.milp.linked import needs_arithmetic
from c3g.solve.problem import Problem
from c3g.solve.question import Found, Question, Search


def search(problem: Problem, rows: np.ndarray, question: Question) -> Iterator[Found]:
    """One finding for each row. Nothing here looks at whether a row has the target already."""
    shape = Shape.of(question)
    return problem.kept(shape, lambda: _search_for(problem, shape))(rows, question)


def search_one(problem: Problem, row: np.ndarray, question: Question) -> Found:
    return next(search(problem, row[None], question))


def _search_for(problem: Problem, shape: Shape) -> Search:
    """The searches that need scipy or scikit-learn are imported only for the models that need them."""
    if problem.model.form is None:
        from c3g.solve.heuristic.search import BlackBoxSearch

        return BlackBoxSearch(problem, shape)
    if needs_arithmetic(problem):
        from c3g.solve.milp.search import ArithmeticSearch

        return ArithmeticSearch(problem, shape)
    if isinstance(problem.model.form, DecisionList):
        return RuleSearch(problem, shape)
    from c3g.solve.trees.search import EnsembleSearch

    return EnsembleSearch(problem, shape)
