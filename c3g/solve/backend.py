"""The interface that every back end has. Only `portfolio.py` knows more than one of them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np

from c3g.solve.bound_model import BoundModel
from c3g.solve.budget import Budget
from c3g.solve.query import Aim, Query, Solution


class Structure(NamedTuple):
    """The part of a query that a back end compiles. Targets, declarations and rows come with each search."""

    models: tuple[BoundModel, ...]
    max_changes: int | None
    aim: Aim
    subject: int | None
    earlier: int  # room for this many answers to avoid

    @property
    def relevant(self) -> list[int]:
        """The positions of the features that can matter to an answer."""
        positions = {position for model in self.models for position in model.relevant}
        return sorted(positions if self.subject is None else positions | {self.subject})

    @classmethod
    def of(cls, query: Query) -> Structure:
        models = tuple(requirement.model for requirement in query.requirements)
        room = -(-len(query.avoid) // 8) * 8  # in eights, so that alternatives share one compilation
        return cls(models, query.max_changes, query.aim, query.subject, room)


class Search(Protocol):
    def __call__(self, budget: Budget, incumbent: Solution) -> Solution:
        """The best answer for one row that the budget allows, with what is proved about it.

        `incumbent` is what other searches have found. It may serve as a start or a cutoff. A proof covers
        all answers, the incumbent among them, but an unproved result need not be as good as the incumbent.
        """


class Backend(Protocol):
    def __init__(self, structure: Structure) -> None:
        """Returns at once: work that may be long is done under the budget of the first search."""

    @staticmethod
    def supports(query: Query) -> bool: ...

    def searches(self, query: Query, rows: np.ndarray) -> Iterator[Search]:
        """One for each row, in order. It does not matter whether a row has the target already.

        Answers beyond `query.max_cost` may be taken not to exist, or may be returned.
        """
