"""Charges that are only a price for each unit of one action, such as `cost(0.01 * change(savings))`."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from c3g.causal.model import CausalModel
from c3g.language.evaluate import readings
from c3g.language.formulas import Changed, Relation, Sum, parts_of, reads, walk
from c3g.language.ground import ChargeRule


class UnitCharges:
    """A search that adds them to the actions' own prices can bound them as well as it does those."""

    def __init__(self, causal: CausalModel, charges: Sequence[ChargeRule]) -> None:
        self.causal = causal
        self.positions = {
            number: causal.index[name]
            for number, charge in enumerate(charges)
            if (name := _charged_feature(charge)) and causal.index[name] not in causal.affected
        }

    def prices(self, row: np.ndarray) -> dict[int, np.ndarray]:
        """For each charge, what a unit up and a unit down cost. A blank value has no such price."""
        found = {}
        for number, position in self.positions.items():
            if not self.causal.features[position].blank(row[position]):
                before, after = np.tile(row, (2, 2, 1))
                after[:, position] += np.array([1, -1]) * self.causal.features[position].width
                charged = self.causal.truth(after, before).charged(self.causal.rules.charges[number])
                found[number] = charged / np.abs(after - before)[:, position]
        return found


def _charged_feature(charge: ChargeRule) -> str | None:
    """The feature to whose change the amount is in proportion, if nothing else that is new matters."""
    name = _changed_feature(charge.proportional or Sum())
    for test in walk([charge.body]):
        reads_new = not parts_of(test) and not all(was for _, was in reads([test]))
        asks_direction = isinstance(test, Relation) and _changed_feature(test.sum) == name
        if reads_new and not (asks_direction or (name and test == Changed(name))):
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
