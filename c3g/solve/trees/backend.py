"""The back end for tree ensembles, under any rules."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from c3g.causal.feature import Feature
from c3g.language.ground import Source
from c3g.models.forms import Scores
from c3g.solve.backend import Search, Structure
from c3g.solve.memo import Memo, memoized
from c3g.solve.query import Query, Requirement

if TYPE_CHECKING:
    from c3g.solve.trees.search import FlatModels, TreeSearch


class TreeBackend:
    def __init__(self, structure: Structure) -> None:
        self.structure, self.memo = structure, Memo()

    @staticmethod
    def supports(query: Query) -> bool:
        """Rule models may stand beside the ensembles, as constraints."""
        scored = [model.form for model, _ in query.requirements if isinstance(model.form, Scores)]
        is_exact = all(model.is_exact_for(target) for model, target in query.requirements)
        return is_exact and bool(scored) and all(form.is_ensemble for form in scored)

    def searches(self, query: Query, rows: np.ndarray) -> Iterator[Search]:
        search = self._search(query.requirements, query.features, query.avoid, query.lifted)
        for row in rows:
            yield partial(search.solve, row, query.max_cost)

    @memoized
    def _search(
        self,
        requirements: tuple[Requirement, ...],
        features: tuple[Feature, ...],
        avoid: tuple[frozenset[int], ...],
        lifted: frozenset[Source],
    ) -> TreeSearch:
        from c3g.solve.trees.search import TreeSearch  # loads numba, which `supports` must not

        structure = self.structure
        query = Query(
            requirements, features, structure.max_changes, avoid, lifted, structure.aim, structure.subject
        )
        return TreeSearch(query, self._models(requirements))

    @memoized
    def _models(self, requirements: tuple[Requirement, ...]) -> FlatModels:
        from c3g.solve.trees.search import FlatModels

        return FlatModels(requirements, self.structure.aim, self.structure.subject)
