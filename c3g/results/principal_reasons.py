"""What holds refused rows back, ranked."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from c3g.causal.model import CausalModel
from c3g.models.targets import Target


class Fact(NamedTuple):
    """One of the row's values that holds it back."""

    feature: str
    value: Any
    typical: Any  # of those accepted; None where too few people show that
    condition: str | None  # for a rule model: how the value stands to the rule


class PrincipalReason(NamedTuple):
    reason: str  # a feature, or the text of a `reason` declaration
    weight: float
    facts: tuple[Fact, ...]  # the weightiest first


class Ranking(NamedTuple):
    """A line for each row and principal reason, in order."""

    row: np.ndarray
    rank: np.ndarray
    reason: np.ndarray  # a position in `Shortfalls.reasons`
    weight: np.ndarray


@dataclass(frozen=True, eq=False)
class Shortfalls:
    """How far each feature holds each row's score below that of the people who were just accepted."""

    causal: CausalModel
    states: np.ndarray
    outcome: np.ndarray
    targets: np.ndarray
    accepted: np.ndarray
    features: list[int]  # the position of the feature that each column of `weights` is for
    weights: np.ndarray  # below 0 where the value helps
    typical: Mapping[Target, np.ndarray]  # a state, with NaN where nothing is typical
    conditions: Callable[[Target, np.ndarray], Mapping[str, str]] | None  # for a rule model
    most: int  # reasons for a row

    @cached_property
    def reasons(self) -> list[tuple[str, list[int]]]:
        """Each possible reason, and its columns of `weights`."""
        causal, found = self.causal, defaultdict[str, list[int]](list)
        reason_of = {name: text for text, names in causal.words.reasons.items() for name in names}
        for group in causal.one_hot_groups:  # which is one column of `weights`, however the reason names it
            for member in group.arguments:
                if member in reason_of:
                    reason_of.setdefault(group.feature, reason_of[str(member)])
        for column, position in enumerate(self.features):
            found[reason_of.get(causal.names[position], causal.names[position])].append(column)
        return list(found.items())

    @cached_property
    def ranking(self) -> Ranking:
        totals = np.zeros((len(self.weights), len(self.reasons)))
        for place, (_, columns) in enumerate(self.reasons):
            totals[:, place] = self.weights[:, columns].sum(axis=1)
        # Rounding noise must not settle a tie, which goes to the first reason.
        order = np.argsort(-totals.astype(np.float32), axis=1, kind="stable")[:, : self.most]
        greatest = np.take_along_axis(totals, order, axis=1)
        rows, places = np.nonzero(greatest > 0)
        return Ranking(rows, places + 1, order[rows, places], greatest[rows, places])

    def of_row(self, row: int) -> list[PrincipalReason]:
        ranking, weights = self.ranking, self.weights[row]
        lines = range(*ranking.row.searchsorted([row, row + 1]))
        conditions = self.conditions(self.targets[row], self.states[row]) if lines and self.conditions else {}
        found = []
        for line in lines:
            reason, columns = self.reasons[ranking.reason[line]]
            harmful = sorted((c for c in columns if weights[c] > 0), key=lambda column: -weights[column])
            facts = tuple(self._fact(row, self.features[column], conditions) for column in harmful)
            found.append(PrincipalReason(reason, float(ranking.weight[line]), facts))
        return found

    def table(self) -> pd.DataFrame:
        """The lines of `ranking`. A group shows the values of its weightiest feature."""
        ranking = self.ranking
        leading = np.zeros(len(ranking.row), int)
        for place in np.unique(ranking.reason).tolist():
            lines, columns = ranking.reason == place, np.array(self.reasons[place][1])
            leading[lines] = columns[self.weights[ranking.row[lines, None], columns].argmax(axis=1)]
        positions = np.array(self.features, int)[leading]
        facts = [self._fact(*pair, {}) for pair in zip(ranking.row.tolist(), positions.tolist(), strict=True)]
        table = pd.DataFrame(facts, columns=Fact._fields, dtype=object).assign(
            rank=ranking.rank,
            reason=pd.Series([self.reasons[place][0] for place in ranking.reason.tolist()], dtype=object),
            weight=ranking.weight,
        )
        return table[["rank", "reason", "value", "typical", "weight", "feature"]]

    def _fact(self, row: int, position: int, conditions: Mapping[str, str]) -> Fact:
        feature, typical = self.causal.features[position], self.typical[self.targets[row]][position]
        return Fact(
            feature.name,
            feature.decode(self.states[row, position]),
            feature.decode(typical) if not math.isnan(typical) else None,
            conditions.get(feature.name),
        )
