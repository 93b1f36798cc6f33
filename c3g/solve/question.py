"""What a search is asked, and what it finds."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol, TypeAlias

import numpy as np

from c3g.causal.feature import Feature
from c3g.language.ground import Source
from c3g.models.targets import Target

Aim: TypeAlias = Literal["cheapest", "costliest", "highest", "lowest"]


@dataclass(frozen=True, eq=False)
class Question:
    """The best admissible intervention that reaches `target`. Any aim but "cheapest" must act."""

    target: Target
    features: tuple[Feature, ...]  # the causal model's, with this question's own limits added or lifted
    max_changes: int | None = None
    time_limit: float = 10.0  # seconds for each row
    aim: Aim = "cheapest"
    subject: int | None = None  # the feature to make highest or lowest, which must move that way
    avoid: tuple[frozenset[int], ...] = ()  # no answer acts on all the features of one of these
    lifted: frozenset[Source] = frozenset()  # constraints that do not bind


class Found(NamedTuple):
    status: Literal["optimal", "feasible", "infeasible", "unknown"]
    actions: Mapping[int, float] = {}  # a feature's position -> its new value
    lower_bound: float = 0.0  # on the cheapest cost, where that is not proved

    @property
    def proved(self) -> bool:
        return self.status in ("optimal", "infeasible")


class Search(Protocol):
    def __call__(self, rows: np.ndarray, question: Question) -> Iterator[Found]:
        """One finding for each row, in order."""


def as_matrix(actions: list[Mapping[int, float]], width: int) -> np.ndarray:
    """Interventions as the rows of a matrix, with NaN where there is no action."""
    matrix = np.full((len(actions), width), np.nan)
    for row, each in zip(matrix, actions, strict=True):
        for position, value in each.items():
            row[position] = value
    return matrix
