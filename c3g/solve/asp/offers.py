"""One row and one question, as the inputs and weights of a ground program."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from operator import itemgetter
from typing import Any

import numpy as np

from c3g.causal.effects import baseline, bound_of, is_exception
from c3g.causal.feature import Feature
from c3g.solve.asp import prices
from c3g.solve.asp.cells import Axis, cell_of
from c3g.solve.asp.facts import Facts
from c3g.solve.asp.menus import Menu, menu
from c3g.solve.asp.solver import Key, Part, Solver
from c3g.solve.query import Query

MOST_REMEMBERED = 50_000


@dataclass(frozen=True, eq=False)
class Offer(Part):
    """What one feature brings: where it starts, what it may do, and at what price."""

    values: Mapping[int | str, np.ndarray] = field(default_factory=dict)  # by origin: the choice in each cell
    capped: bool = False


class Offers:
    """Rows share most of their values, so each feature's offer is worked out once for each of them."""

    def __init__(self, facts: Facts, solver: Solver) -> None:
        self.facts, self.solver, self.causal = facts, solver, facts.causal
        self._remembered: dict[tuple[Any, ...], Offer] = {}
        self._alike: dict[tuple[Any, ...], Any] = {}
        self._levels = cache(partial(prices.levels, self.causal))
        self._axes = [(position, axis, itemgetter(*axis.reads)) for position, axis in facts.axes.items()]

    def of_features(self, row: np.ndarray, features: Sequence[Feature], scale: float) -> dict[int, Offer]:
        if len(self._remembered) + len(self._alike) > MOST_REMEMBERED:
            self._remembered, self._alike = {}, {}
        cells = row.view(np.int64).tolist()  # as bits, so that NaN equals itself
        offers = {}
        for position, axis, read in self._axes:
            key = features[position], scale, read(cells)
            offer = self._remembered.get(key)
            if offer is None:
                offer = self._offer(axis, features[position], row, scale)
                content = position, offer.inputs, offer.weights, *(v.tobytes() for v in offer.values.values())
                offer = self._remembered[key] = self._alike.setdefault(content, offer)
            offers[position] = offer
        return offers

    def of_rows(self, rows: np.ndarray) -> Iterator[Part]:
        """What the untouched row decides: the tests on old values, and the effects that are dropped."""
        untouched, given, dropped = self.causal.truth(rows), *map(self._atoms, ("given", "dropped"))
        inputs = {given[(number,)]: untouched(test) for number, test in self.facts.row_tests.items()}
        for number, effect in enumerate(self.causal.rules.effects):
            position = self.causal.index[effect.feature]
            if position not in self.facts.axes:
                continue
            if number not in self.facts.twins:
                inputs[dropped[(number,)]] = is_exception(effect, untouched)
                continue
            has_gap = ~np.isnan(baseline(effect, untouched))
            undefined = np.isnan(bound_of(effect, untouched, rows[:, position]))
            inputs[dropped[(number,)]] = has_gap | undefined
            inputs[dropped[(self.facts.twins[number],)]] = ~has_gap | undefined
        literals = np.array(list(inputs), dtype=int)
        for truths in np.array(list(inputs.values()), dtype=bool).reshape(len(inputs), len(rows)).T:
            key = "row", truths.tobytes()
            if key not in self._alike:
                self._alike[key] = Part(frozenset(literals[truths].tolist()))
            yield self._alike[key]

    def of_question(self, question: Query, scale: float, wanted: tuple[int, ...] = ()) -> Offer:
        """The wanted labels, the lifted constraints, the earlier answers and the charges."""
        key = "question", wanted, question.lifted, question.avoid, scale
        if key not in self._alike:
            statements = [self.facts.statements[s] for s in question.lifted if s in self.facts.statements]
            inputs = [self._atoms("wanted")[(label,)] for label in wanted]
            inputs += [self._atoms("lifted")[(statement,)] for statement in statements]
            for answer, positions in enumerate(question.avoid, start=1):
                inputs += [self.solver.atoms("acted_on", 2)[answer, position] for position in positions]
            charges: dict[int, float] = {}
            for charge in self.causal.rules.charges:
                if literal := self._atoms("holds").get((self.facts.formulas[charge.body],)):
                    charges[literal] = charges.get(literal, 0.0) + charge.amount * scale
            weights = [
                (prices.COST, held, self._sign * round(min(u, prices.CAP))) for held, u in charges.items()
            ]
            capped = any(units >= prices.CAP for units in charges.values())
            self._alike[key] = Offer(frozenset(inputs), tuple(weights), capped=capped)
        return self._alike[key]

    def declared(self, position: int, feature: Feature, old: float) -> list[int]:
        """The inputs that state a feature's declarations. A value that is filled in has no direction."""
        blank = feature.blank(old)
        holds = {
            "immutable": feature.immutable,
            "indirect": not feature.actionable or (blank and not feature.fillable),
            "increasing": feature.increasing and not blank,
            "decreasing": feature.decreasing and not blank,
        }
        return [self._atoms(name)[(position,)] for name, stated in holds.items() if stated]

    @property
    def _sign(self) -> int:
        return -1 if self.facts.shape.aim == "costliest" else 1

    def _atoms(self, predicate: str) -> dict[Key, int]:
        return self.solver.atoms(predicate, 1)

    def _offer(self, axis: Axis, feature: Feature, row: np.ndarray, scale: float) -> Offer:
        position, old = axis.position, row[axis.position]
        edges, places = axis.cells(row)
        choices, limits = self._limits(axis, feature, edges, old)
        inputs = [self.solver.atoms("starts_in", 2)[position, cell_of(edges, old)], *limits]
        if axis.floating:
            falls = self.solver.atoms("position", 3)
            inputs += [falls[position, cut, place] for cut, place in enumerate(places.tolist())]
        if choices is None:
            return Offer(frozenset(inputs))

        shape = self.facts.shape
        aim = shape.aim if shape.subject in (None, position) else "cheapest"
        origins: dict[int | str, float] = {"old": old}
        if not feature.blank(old):
            origins |= {effect: axis.value(point, row) for effect, point in axis.origins.items()}
        values = {origin: choices.values(start, aim) for origin, start in origins.items()}
        weights, capped = self._weights(position, choices, origins, values, scale)
        return Offer(frozenset(inputs), tuple(weights), values, capped)

    def _limits(
        self, axis: Axis, feature: Feature, edges: np.ndarray, old: float
    ) -> tuple[Menu | None, list[int]]:
        """The menu, if there can be an action, and the inputs that bar values. Rows mostly share them."""
        position, blank = axis.position, bool(feature.blank(old))
        beyond_data = old < feature.span[0] or old > feature.span[1]
        key = "limits", feature, edges.tobytes(), blank, old if beyond_data else None
        if key not in self._alike:
            choices, inputs = None, self.declared(position, feature, old)
            if position in self.causal.effects:
                if blank:
                    inputs.append(self._atoms("blank")[(position,)])
                low, high = feature.range
                beyond = np.flatnonzero((np.append(edges[1:], np.inf) < low) | (edges >= high)) + 1
                inputs += [self.solver.atoms("outside", 2)[position, cell] for cell in [0, *beyond.tolist()]]
            if feature.actionable and (feature.fillable or not blank):
                choices, closed = menu(feature, edges, old), self.solver.atoms("closed", 2)
                empty = np.flatnonzero(np.isnan(choices.least)).tolist()
                inputs += [
                    closed[position, cell] for cell in (*empty, *range(len(edges) + 1, len(axis.cuts) + 1))
                ]
            self._alike[key] = choices, inputs
        return self._alike[key]

    def _pays(self, position: int, origin: int | str, count: int) -> list[int | None]:
        """The literal for crossing each of the first edges."""
        key = "pays", position, origin, count
        if key not in self._alike:
            pays = self.solver.atoms("pays", 3)
            self._alike[key] = [pays.get((position, origin, edge)) for edge in range(count)]
        return self._alike[key]

    def _weights(
        self,
        position: int,
        choices: Menu,
        origins: Mapping[int | str, float],
        values: Mapping[int | str, np.ndarray],
        scale: float,
    ) -> tuple[list[tuple[int, int, int]], bool]:
        feature, acts = choices.feature, self._atoms("acts")[(position,)]
        weights = [] if self.causal.cost == "l0" else [(prices.COST, acts, prices.PREMIUM)]
        capped = False
        for level in self._levels(scale):
            sign = self._sign if level.priority == prices.COST else 1
            if feature.unordered or level.cost == "l0" or feature.blank(origins["old"]):
                most = int(level.units(feature, np.nan, 0.0))
                weights.append((level.priority, acts, sign * most))
            else:
                most = 0
                for origin, start in origins.items():
                    units = level.units(feature, start, values[origin])
                    most = np.fmax.reduce(units, initial=most)
                    shares = prices.per_edge(units, cell_of(choices.edges, start)).tolist()
                    paid = zip(self._pays(position, origin, len(shares)), shares, strict=True)
                    weights += [
                        (level.priority, pays, sign * share) for pays, share in paid if share and pays
                    ]
            capped |= level.priority == prices.COST and most >= prices.CAP
        return weights, capped


def actions_in(shown: Sequence[Key], offers: Mapping[int, Offer]) -> dict[int, float]:
    """Reads a model's chosen cells back as values."""
    origins = {atom[1]: atom[2] for atom in shown if atom[0] == "rests_on"}
    chosen = sorted(atom[1:] for atom in shown if atom[0] == "chooses")
    return {
        position: float(offers[position].values[origins.get(position, "old")][cell])
        for position, cell in chosen
    }
