"""The state that given actions lead to, what they cost, and the rule that they break, if any."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from c3g.causal import effects, grid
from c3g.causal.feature import Feature
from c3g.causal.model import CausalModel, StateTruth
from c3g.language.ground import Source

OUTSIDE_THE_DATA = "the values that the data has"
MISSING_STAYS = "a missing value stays missing unless it is fillable"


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
        self.before = before = np.broadcast_to(before, actions.shape)
        self.settled = before.copy(order="F")
        self.after = np.asfortranarray(np.where(np.isnan(actions), before, actions))
        self.truth = causal.truth(self.after, before)
        self.admissible = np.ones(len(actions), bool)
        self._breaches: list[tuple[np.ndarray, Source]] = []
        self._causes: dict[int, list[tuple[np.ndarray, Source]]] = {}

        # Nothing comes free without a cause, so rules that no action reaches have nothing to do.
        untouched, reached = causal.truth(before), set((actions == actions).any(axis=0).nonzero()[0].tolist())
        for position in causal.affected:
            if position in reached or not reached.isdisjoint(causal.causes[position]):
                self._settle(position, actions[:, position], untouched)
                reached.add(position)
        self.direct = ~np.isnan(actions) & (self.after != self.settled)
        self.changed = ~np.isnan(self.after) & (self.after != before)

        self.prices = np.zeros(actions.shape)  # of each direct change
        for position in np.flatnonzero((self.direct | self.changed).any(axis=0)).tolist():
            self._price_and_check(position)
        for constraint in causal.rules.constraints:
            if not lifted or constraint.source not in lifted:
                self._forbid(self.truth(constraint.body), constraint.source)
        self.cost = self.prices.sum(axis=1)
        for charge in causal.rules.charges:
            self.cost += charge.amount * self.truth(charge.body)

    def broken(self, row: int) -> list[Source]:
        return list(dict.fromkeys(source for rows, source in self._breaches if rows[row]))

    def causes(self, position: int) -> np.ndarray:
        """For each row, the Source of the effect or shift that moved this feature last; else None."""
        found = np.full(len(self.after), None, object)
        for rows, source in self._causes.get(position, ()):
            found[rows] = source
        return found

    def charges(self, row: int) -> list[tuple[float, Source]]:
        return [(c.amount, c.source) for c in self.causal.rules.charges if self.truth(c.body)[row]]

    def _forbid(self, rows: np.ndarray, source: Source) -> None:
        if np.count_nonzero(rows):
            self._breaches.append((rows, source))
            self.admissible &= ~rows

    def _settle(self, position: int, action: np.ndarray, untouched: StateTruth) -> None:
        feature, now = self.features[position], self.truth
        start, causes = effects.shifted(feature, self.causal.shifts.get(position, []), now, untouched)
        demands = [
            effects.demand(feature, effect, start, now, untouched)
            for effect in self.causal.effects.get(position, ())
            if np.count_nonzero(now(effect.body))
        ]
        # Effects do nothing to a missing value, but bind one that an action fills in.
        settled, known = start, ~feature.blank(start)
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

    def _price_and_check(self, position: int) -> None:
        feature, direct = self.features[position], self.direct[:, position]
        distance = feature.distance(self.settled[:, position], self.after[:, position], self.causal.cost)
        self.prices[:, position] = np.where(direct, feature.weight * distance, 0.0)
        for rows, source in self._against_declarations(position):
            self._forbid(rows, source)

    def _against_declarations(self, position: int) -> Iterator[tuple[np.ndarray, Source]]:
        feature = self.features[position]
        old, settled, new = self.before[:, position], self.settled[:, position], self.after[:, position]
        direct, changed = self.direct[:, position], self.changed[:, position]
        for declaration in feature.declarations:
            source, arguments = declaration.source, declaration.arguments
            match declaration.kind:
                case "immutable":
                    yield changed | direct, source
                case "indirect":
                    yield direct, source
                case "increasing":
                    yield ((new < old) | (new < settled)) & ~feature.blank(old), source
                case "decreasing":
                    yield ((new > old) | (new > settled)) & ~feature.blank(old), source
                case "range" if feature.categories is None:
                    yield changed & ((new < arguments[0]) | (new > arguments[1])), source
                case "ordered":
                    yield changed & ((new < 0) | (new >= feature.levels)), source
        if not np.count_nonzero(direct):
            return
        if not feature.fillable:
            yield direct & feature.blank(old), Source(MISSING_STAYS, text=feature.name)
        inferred = Source(OUTSIDE_THE_DATA, text=feature.name)
        if feature.categories is None:
            low, high = feature.reach(old)
            yield direct & ((new < low) | (new > high)), _first(feature, "range") or inferred
            off_step = grid.multiple(np.rint(new / feature.step), feature.step) != new
            yield direct & off_step, _first(feature, "step") or inferred
        else:
            unlisted = ~feature.is_choice(new)
            yield direct & unlisted, _first(feature, "categories", "ordered") or inferred


def _first(feature: Feature, *kinds: str) -> Source | None:
    return next((declaration.source for declaration in feature.declared(*kinds)), None)
