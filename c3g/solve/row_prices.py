"""The prices of actions that depend on the row and on the direction, in the one form that back ends take."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from c3g.causal.feature import Feature
from c3g.language.evaluate import readings
from c3g.language.formulas import Changed, Missing, Relation, Sum, parts_of, reads, walk
from c3g.language.ground import ChargeRule
from c3g.solve.bound_model import BoundModel
from c3g.solve.memo import memoized
from c3g.solve.objective import Level
from c3g.solve.query import Query


class OwnPrices(NamedTuple):
    """Of one row's action on one feature: for going up, and for going down."""

    weights: tuple[float, float]
    per_unit: tuple[float, float] = (0.0, 0.0)  # what the charges of `unit_charges` add

    @classmethod
    def plain(cls, feature: Feature) -> OwnPrices:
        return cls((feature.weight, feature.weight))

    def price(self, level: Level, feature: Feature, start: Any, end: Any, old: float) -> Any:
        """`Level.price`, with those charges."""
        price = level.price(feature, start, end, old, None if self == self.plain(feature) else self.weights)
        if level.charges and any(self.per_unit):
            return price + np.maximum(self.per_unit[0] * (end - start), self.per_unit[1] * (start - end))
        return price


def own_prices(query: Query, row: np.ndarray) -> dict[int, OwnPrices]:
    """For the features whose prices may not be the plain ones."""
    causal, charged = query.causal, unit_charges(query)
    if not (charged or causal.has_weight_rules):
        return {}
    per_unit = {causal.index[name]: np.zeros(2) for name in causal.weight_rules}
    for number, position in charged.items():
        before, after = np.tile(row, (2, 2, 1))
        after[:, position] += np.array([1, -1]) * causal.features[position].width
        amounts = causal.truth(after, before).charged(causal.rules.charges[number])
        lengths = np.abs(after - before)[:, position]
        per_unit[position] = per_unit.get(position, 0.0) + np.nan_to_num(amounts / lengths)
    (weights,) = query.weights(row[None]).tolist()
    return {p: OwnPrices(tuple(weights[p]), (float(up), float(down))) for p, (up, down) in per_unit.items()}


def unit_charges(query: Query) -> dict[int, int]:
    """The feature of each charge that only prices the units of an action, as `cost(2 * change(f))` does.

    As a part of the action's own price, such a charge is bounded as well as that is.
    """
    return {} if query.aim == "costliest" else _unit_charges(query.model)


@memoized
def _unit_charges(model: BoundModel) -> dict[int, int]:
    causal, found = model.causal, {}
    for number, charge in enumerate(causal.rules.charges):
        name = _charged_feature(charge)
        if name and causal.index[name] not in causal.affected and not causal[name].special:
            found[number] = causal.index[name]
    return found


def _charged_feature(charge: ChargeRule) -> str | None:
    """The feature to whose change the amount is in proportion, if nothing else that is new matters."""
    name = _changed_feature(charge.proportional or Sum())
    for test in walk([charge.body]):
        reads_new = not parts_of(test) and not all(was for _, was in reads([test]))
        asks_direction = isinstance(test, Relation) and _changed_feature(test.sum) == name
        if reads_new and not (asks_direction or (name and test in (Changed(name), Missing(name)))):
            return None
    return name


def _changed_feature(total: Sum) -> str | None:
    """The feature `f`, if the sum is a multiple of `change(f)` or of `abs(change(f))`."""
    if total.constant or len(total.nonlinear) + len(readings(total)) != 1:
        return None
    if total.nonlinear:
        ((_, operation),) = total.nonlinear
        return _changed_feature(operation.arguments[0]) if operation.function == "abs" else None
    ((_, name, reading),) = readings(total)
    return name if reading == "change" else None
