"""The state that given actions lead to, what they cost, and the rule that they break, if any."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from c3g.causal import effects, grid
from c3g.causal.feature import Feature
from c3g.causal.model import CausalModel, StateTruth
from c3g.causal.weights import weights_of
from c3g.language.ground import Source

OUTSIDE_THE_DATA = "the values that the data has"
MISSING_STAYS = "a missing value or a special code stays unless it is fillable"


class Intervention:
    """Applies `actions` to `before`: two (rows, features) matrices, with NaN where there is no action.

    `features` replaces the causal model's own declarations, and the constraints in `lifted` do not bind.
    """

    def __init__(
        self,
        causal: CausalModel,
        before: np.ndarray,
        actions: np.ndarray,
        features: Sequence[Feature] | None = None,
        lifted: Collection[Source] = (),
    ) -> None:
        self.causal = causal
        self.features = features or causal.features
        same_size = before.size == actions.size  # then reshaping is the quicker
        self.before = before.reshape(actions.shape) if same_size else np.broadcast_to(before, actions.shape)
        self.settled = self.before.copy(order="F")
        acting = ~np.isnan(actions)
        self.after = self.settled.copy(order="F")
        np.copyto(self.after, actions, where=acting)
        self.truth = causal.truth(self.after, self.before)
        self.admissible = np.ones(len(actions), bool)
        self._breaches: list[tuple[np.ndarray, Source]] = []
        self._causes: dict[int, list[tuple[np.ndarray, Source]]] = {}

        # Nothing comes free without a cause, so rules that no action reaches have nothing to do.
        reached = causal.downstream(acting.any(axis=0).nonzero()[0].tolist())
        for position in causal.affected:
            if position in reached:
                self._settle(position, actions[:, position])
        self.direct = acting & (self.after != self.settled)
        self.changed = (self.after != self.before) & ~np.isnan(self.after)

        self.prices = np.zeros(actions.shape)  # of each direct change
        for position in sorted(reached):
            self._check_declarations(position)
            if np.count_nonzero(self.direct[:, position]):
                self._check_action(position)
                self._price(position)
        for constraint in causal.rules.constraints:
            if not lifted or constraint.source not in lifted:
                self._forbid(self.truth(constraint.body), constraint.source)
        self.cost = self.prices.sum(axis=1)
        for charge in causal.rules.charges:
            self.cost += self.truth.charged(charge)

    def broken(self, row: int) -> list[Source]:
        return list(dict.fromkeys(source for rows, source in self._breaches if rows[row]))

    def causes(self, position: int) -> np.ndarray:
        """For each row, the Source of the effect or shift that moved this feature last; else None."""
        found = np.full(len(self.after), None, object)
        for rows, source in self._causes.get(position, ()):
            found[rows] = source
        return found

    def charges(self, row: int) -> list[tuple[float, Source]]:
        holding = (charge for charge in self.causal.rules.charges if self.truth(charge.body)[row])
        return [(float(self.truth.charged(charge)[row]), charge.source) for charge in holding]

    def weights(self, position: int) -> np.ndarray:
        """(rows, 2): the feature's upward and downward weight."""
        return weights_of(self.features[position], self._untouched)

    @cached_property
    def _untouched(self) -> StateTruth:
        return self.causal.truth(self.before)

    def _forbid(self, rows: np.ndarray, source: Source) -> None:
        if np.count_nonzero(rows):
            self._breaches.append((rows, source))
            self.admissible &= ~rows

    def _settle(self, position: int, action: np.ndarray) -> None:
        feature, now = self.features[position], self.truth
        shifts = [shift for shift in self.causal.shifts.get(position, ()) if now.somewhere(shift.body)]
        active = [effect for effect in self.causal.effects.get(position, ()) if now.somewhere(effect.body)]
        if not (shifts or active):
            return
        start, causes = effects.shifted(feature, shifts, now, self._untouched)
        demands = [effects.demand(feature, effect, start, now, self._untouched) for effect in active]
        # Effects do nothing to a missing value, but bind one that an action fills in.
        settled, known = start, ~feature.blank(self.before[:, position])
        for demand in demands:
            further = np.abs(demand.landing - start) > np.abs(settled - start)
            further &= demand.failed_by(start) & known
            settled = np.where(further, demand.landing, settled)
            causes.append((further, demand.source))
        after = np.where(np.isnan(action), settled, action)
        for demand in demands:
            failed = (demand.failed_by(settled) & known) | (demand.failed_by(after) & ~feature.blank(after))
            self._forbid(failed, demand.source)
        self.settled[:, position], self.after[:, position], self._causes[position] = settled, after, causes

    def _check_declarations(self, position: int) -> None:
        feature = self.features[position]
        old, settled, new = self.before[:, position], self.settled[:, position], self.after[:, position]
        direct, changed = self.direct[:, position], self.changed[:, position]
        for declaration in feature.declarations:
            source, arguments = declaration.source, declaration.arguments
            match declaration.kind:
                case "immutable":
                    self._forbid(changed | direct, source)
                case "indirect":
                    self._forbid(direct, source)
                case "increasing":
                    self._forbid(((new < old) | (new < settled)) & ~feature.blank(old), source)
                case "decreasing":
                    self._forbid(((new > old) | (new > settled)) & ~feature.blank(old), source)
                case "range" if feature.categories is None:
                    self._forbid(changed & ((new < arguments[0]) | (new > arguments[1])), source)
                case "ordered":
                    self._forbid(changed & ((new < 0) | (new >= feature.levels)), source)

    def _check_action(self, position: int) -> None:
        """Whether the new value is one that an action may set."""
        feature, direct = self.features[position], self.direct[:, position]
        old, new = self.before[:, position], self.after[:, position]
        if not feature.fillable and np.count_nonzero(filled := direct & feature.blank(old)):
            self._forbid(filled, Source(MISSING_STAYS, text=feature.name))
        if feature.categories is not None:
            self._forbid_values(direct & ~feature.is_choice(new), feature, "categories", "ordered")
            return
        low, high = feature.reach(old)
        self._forbid_values(direct & ((new < low) | (new > high)), feature, "range")
        off_step = grid.multiple(np.rint(new / feature.step), feature.step) != new
        self._forbid_values(direct & off_step, feature, "step")

    def _forbid_values(self, rows: np.ndarray, feature: Feature, *kinds: str) -> None:
        """Blames the feature's first declaration of these kinds, or else the data."""
        if np.count_nonzero(rows):
            declared = feature.declared(*kinds)
            self._forbid(
                rows, declared[0].source if declared else Source(OUTSIDE_THE_DATA, text=feature.name)
            )

    def _price(self, position: int) -> None:
        feature = self.features[position]
        old, start, end = (stage[:, position] for stage in (self.before, self.settled, self.after))
        distance = feature.distance(start, end, self.causal.cost, old)
        weight: Any = feature.weight
        if feature.name in self.causal.weight_rules:
            up, down = self.weights(position).T
            weight = np.where(end < start, down, up)
        np.copyto(self.prices[:, position], weight * distance, where=self.direct[:, position])
