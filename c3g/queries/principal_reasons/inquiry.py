"""What the sentences on one row need beside its weights. It is worked out when that row is read."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from c3g.models.forms import DecisionList
from c3g.models.targets import Target
from c3g.queries.principal_reasons import rules
from c3g.queries.principal_reasons.cut_offs import gives_only_labels, missed_cut_offs, score
from c3g.solve.bound_model import BoundModel


@dataclass(frozen=True, eq=False)
class ModelInquiry:
    model: BoundModel

    def conditions(self, target: Target, state: np.ndarray) -> dict[str, str]:
        is_rules = isinstance(self.model.form, DecisionList)
        return rules.conditions(self.model, target, state) if is_rules else {}

    def would_gain(
        self, target: Target, state: np.ndarray, typical: np.ndarray, among: list[int]
    ) -> set[int]:
        """A label seldom changes with one value, so without a score it is enough that the values differ."""
        model = self.model
        differing = {p for p in among if not np.isnan(typical[p]) and typical[p] != state[p]}
        tried = sorted(differing.intersection(model.read))  # a one-hot group is read only through its columns
        is_rules = isinstance(model.form, DecisionList)
        if not tried or (not is_rules and gives_only_labels(model, target)):
            return differing
        states = np.tile(state, (len(tried) + 1, 1))
        states[range(len(tried)), tried] = typical[tried]
        if is_rules:  # a typical value that the rules would refuse too does no better
            for position, new, is_accepted in zip(tried, states, model.reaches(states, target), strict=False):
                if not is_accepted and model.causal.names[position] in rules.conditions(model, target, new):
                    differing.remove(position)
            return differing
        ((_, cut_off),) = missed_cut_offs(model, state[None], target)
        *scores, own = score(model, cut_off, states)
        return differing - {position for position, new in zip(tried, scores, strict=True) if new <= own}
