"""The values that a written program's actions can choose.

The cheapest value of each cell is enough for c3g's own rules. A rule that the reader adds may refuse it, so
others are offered too, each at its own price.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from c3g.causal import grid
from c3g.causal.feature import Feature
from c3g.queries.program.symbols import Symbols, term
from c3g.results.wording import spoken
from c3g.solve.asp import weights
from c3g.solve.asp.cells import Axis
from c3g.solve.asp.instances import Origin, PricedPart
from c3g.solve.query import Query
from c3g.solve.row_prices import OwnPrices

MOST_STEPS = 300  # of a feature that offers them all
MOST_ROUND = 100  # round values of a feature with more steps
GREATEST = 2**31 - 1  # of clingo's numbers


class Offers:
    """For one feature that can be acted on. `part` has the cheapest value of each cell, for each origin."""

    def __init__(
        self, query: Query, axis: Axis, row: np.ndarray, part: PricedPart, own: OwnPrices | None, scale: float
    ) -> None:
        self.query, self.axis, self.row, self.part, self.scale = query, axis, row, part, scale
        self.feature, self.old = query.features[axis.position], row[axis.position]
        self.own = own or OwnPrices.plain(self.feature)
        edges = axis.cells(row)[0]
        self.values, self.spacing = _offered(self.feature, weights.cell_ends(self.feature, edges, self.old))
        self.cells = np.searchsorted(edges, self.values)

    @property
    def capped(self) -> bool:
        """Whether some price is more than its weight says."""
        costs = (self._units(self._start(origin), self.values)[:, 0] for origin in self.part.values)
        return any((each >= weights.CAP).any() for each in costs)

    def lines(self, symbols: Symbols) -> Iterator[str]:
        name = symbols.of("feature", self.axis.position)
        if self.spacing is None:
            yield f"% {name}: every value"
        else:
            yield f"% {name}: each multiple of {spoken(self.spacing)}, the steps beside it, and cells' ends"
        for origin, cheapest in self.part.values.items():
            start, best = self._start(origin), cheapest[self.cells]
            extras = self._units(start, self.values) - self._units(start, best)
            for value, cell, is_best, extra in zip(
                self.values, self.cells, self.values == best, extras.tolist(), strict=True
            ):
                if not is_best:
                    text = term(self.feature.decode(value))
                    yield f"offer({name}, {symbols.of('rule', origin)}, {cell}, {text}, {tuple(extra)})."
        if self.feature.categories is None:
            yield from self._written(name)

    def _start(self, origin: Origin) -> float:
        return self.old if origin == "old" else self.axis.value(self.axis.origins[int(origin)], self.row)

    def _units(self, start: float, ends: np.ndarray) -> np.ndarray:
        """(values, priorities): the price of an action, from the cost down."""
        units = np.zeros((len(ends), weights.COST + 1), int)
        for depth, level in enumerate(self.query.levels):
            prices = np.nan_to_num(self.own.price(level, self.feature, start, ends, self.old))
            units[:, depth] = weights.units(level, prices, self.scale)
        return units

    def _written(self, name: str) -> Iterator[str]:
        values = np.union1d(self.values, list(self.part.values.values()))
        values = values[~np.isnan(values)]
        if (values % 1).any() or (np.abs(values) > GREATEST).any():
            yield f"% {name} has steps of {spoken(self.feature.step)}"
            wholes = np.column_stack([np.rint(values / self.feature.step), np.floor(values), np.ceil(values)])
            for value, whole in zip(values, wholes.clip(-GREATEST, GREATEST).astype(int), strict=True):
                yield f"written({name}, {term(value)}, {', '.join(map(str, whole))})."


def _offered(feature: Feature, ends: np.ndarray) -> tuple[np.ndarray, float | None]:
    """The values, and the spacing of the round ones if they are not all that an action may choose."""
    if feature.categories is not None:
        return np.array(feature.choices, float), None
    ends, step = ends[~np.isnan(ends)], feature.step
    if not ends.size:
        return ends, None
    low, high = ends.min(), ends.max()
    if (high - low) / step <= MOST_STEPS:
        return grid.multiple(np.arange(round(low / step), round(high / step) + 1), step), None
    least = (high - low) / MOST_ROUND
    power = 10.0 ** math.floor(math.log10(least))
    spacing = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)
    rounds = grid.multiple(np.arange(math.floor(low / spacing), math.ceil(high / spacing) + 1), spacing)
    beside = grid.step_below(rounds, step), grid.round_down(rounds, step), grid.step_above(rounds, step)
    values = np.union1d(ends, beside)
    return values[(low <= values) & (values <= high)], spacing
