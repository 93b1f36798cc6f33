"""What holds refused rows back, ranked."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd

from c3g.causal.model import CausalModel
from c3g.models.targets import Target

COLUMNS = ["reason", "value", "typical", "weight", "feature"]


class Fact(NamedTuple):
    """One of the row's values that holds it back."""

    feature: str
    value: Any
    typical: Any  # of those accepted; None where too few people show that
    typical_is_better: bool  # for this row; where it is not, it would explain nothing, and sentences omit it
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


class Inquiry(Protocol):
    """What takes the model, for one state."""

    def conditions(self, target: Target, state: np.ndarray) -> Mapping[str, str]:
        """Those of a rule model, by feature."""

    def would_gain(
        self, target: Target, state: np.ndarray, typical: np.ndarray, among: list[int]
    ) -> set[int]:
        """Those of the features for which the typical value would do better than the state's own."""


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
    inquiry: Inquiry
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
        """A group shows its weightiest feature, and any other for which the typical value is better."""
        lines = range(*self.ranking.row.searchsorted([row, row + 1]))
        if not lines:
            return []
        target, state = self.targets[row], self.states[row]
        harmful = [self._harmful(row, self.ranking.reason[line]) for line in lines]
        gaining = self.inquiry.would_gain(target, state, self.typical[target], [*chain(*harmful)])
        conditions = self.inquiry.conditions(target, state)
        found = []
        for line, (first, *others) in zip(lines, harmful, strict=True):
            shown = [first, *(p for p in others if p in gaining or np.isnan(self.typical[target][p]))]
            facts = [
                Fact(*self._values(row, p), p in gaining, conditions.get(self.causal.names[p])) for p in shown
            ]
            reason, weight = self.reasons[self.ranking.reason[line]][0], float(self.ranking.weight[line])
            found.append(PrincipalReason(reason, weight, tuple(facts)))
        return found

    def table(self) -> pd.DataFrame:
        """The lines of `ranking`. A group shows the values of its weightiest feature."""
        ranking = self.ranking
        leading = np.zeros(len(ranking.row), int)
        for place in np.unique(ranking.reason).tolist():
            its, columns = ranking.reason == place, np.array(self.reasons[place][1])
            leading[its] = columns[self.weights[ranking.row[its, None], columns].argmax(axis=1)]
        positions = np.array(self.features, int)[leading]
        lines = list(map(self._values, ranking.row.tolist(), positions.tolist()))
        table = pd.DataFrame(lines, columns=["feature", "value", "typical"], dtype=object).assign(
            rank=ranking.rank,
            reason=pd.Series([self.reasons[place][0] for place in ranking.reason.tolist()], dtype=object),
            weight=ranking.weight,
        )
        return table[["rank", *COLUMNS]]

    def _harmful(self, row: int, reason: int) -> list[int]:
        """The positions of those of a reason's features that hold the row back, the weightiest first."""
        weights, columns = self.weights[row], self.reasons[reason][1]
        return [self.features[c] for c in sorted(columns, key=lambda c: -weights[c]) if weights[c] > 0]

    def _values(self, row: int, position: int) -> tuple[str, Any, Any]:
        feature, typical = self.causal.features[position], self.typical[self.targets[row]][position]
        own = feature.decode(self.states[row, position])
        return feature.name, own, None if math.isnan(typical) else feature.decode(typical)
