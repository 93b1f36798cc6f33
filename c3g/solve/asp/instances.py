"""A row and a query as an instance for the ground program: the inputs that are true, and the weights."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

import numpy as np

from c3g.causal.feature import Feature
from c3g.solve.asp import weights
from c3g.solve.asp.cell_facts import CellFacts
from c3g.solve.asp.cells import Axis, cell_of
from c3g.solve.asp.facts import declared_inputs
from c3g.solve.asp.grounding import GroundAtom
from c3g.solve.asp.solver import InstancePart
from c3g.solve.domains import may_act
from c3g.solve.query import Query
from c3g.solve.row_prices import OwnPrices, own_prices

# The predicates that an instance sets or weighs.
PREDICATES = """given dropped wanted lifted acted_on charged immutable indirect increasing decreasing
    above position closed outside blank acts chooses pays""".split()  # noqa: SIM905
MOST_REMEMBERED = 50_000
Origin = int | str  # "old", or the number of an effect or of a combination of shifts


@dataclass(frozen=True, eq=False)
class PricedPart(InstancePart):
    values: Mapping[Origin, np.ndarray] = field(default_factory=dict)  # that an action chooses in each cell
    capped: bool = False  # some cost is more than its weight says


class Instances:
    """Rows share most of their values, so each part is made once, and parts that are equal are one object."""

    def __init__(self, facts: CellFacts, literals: Mapping[GroundAtom, int]) -> None:
        self.facts, self.literals = facts, literals
        self._remembered: dict[tuple[Any, ...], Any] = {}
        self._axes = [(position, axis, itemgetter(*axis.reads)) for position, axis in facts.axes.items()]

    def of_rows(self, rows: np.ndarray) -> list[InstancePart]:
        """For each row, what its old values decide."""
        inputs = self.facts.row_inputs(rows)
        literals = np.array([self.literals[atom] for atom in inputs], dtype=int)
        parts = []
        for truths in np.array(list(inputs.values()), dtype=bool).reshape(len(inputs), len(rows)).T:
            key = "row", truths.tobytes()
            if key not in self._remembered:
                self._remembered[key] = InstancePart(frozenset(literals[truths].tolist()))
            parts.append(self._remembered[key])
        return parts

    def of_query(self, query: Query, scale: float) -> PricedPart:
        key = "query", query.requirements, query.lifted, query.avoid, scale
        if key not in self._remembered:
            cost = query.levels[0]
            amounts = np.array([charge.amount for charge in query.causal.rules.charges])
            units = weights.units(cost, cost.sign * amounts, scale)
            charges = [
                (weights.COST, ("charged", number), each) for number, each in enumerate(units.tolist())
            ]
            self._remembered[key] = self._part(self.facts.query_inputs(query), charges, {}, _is_capped(units))
        return self._remembered[key]

    def of_features(self, query: Query, row: np.ndarray, scale: float) -> dict[int, PricedPart]:
        """For each feature: where it was, what an action may make of it, and at what price."""
        if len(self._remembered) > MOST_REMEMBERED:
            self._remembered = {}
        bits = row.view(np.int64).tolist()  # so that NaN equals itself
        known = self._remembered.setdefault(("features", query.levels, scale), {})
        if len(known) > MOST_REMEMBERED:
            known.clear()
        parts, prices = {}, own_prices(query, row)
        for position, axis, read in self._axes:
            key = query.features[position], read(bits), prices.get(position)
            part = known.get(key)
            if part is None:
                own = prices.get(position) or OwnPrices.plain(query.features[position])
                part = self._feature(query, axis, row, own, scale)
                content = position, part.inputs, part.weights, *(v.tobytes() for v in part.values.values())
                part = known[key] = self._remembered.setdefault(content, part)
            parts[position] = part
        return parts

    def _feature(self, query: Query, axis: Axis, row: np.ndarray, own: OwnPrices, scale: float) -> PricedPart:
        position, feature, old = axis.position, query.features[axis.position], row[axis.position]
        edges, places = axis.cells(row)
        ends, limits = self._limits(axis, feature, edges, old)
        inputs = [*limits, *(("above", "old", position, cell + 1) for cell in range(cell_of(edges, old)))]
        if axis.floating:
            inputs += [("position", position, cut, place) for cut, place in enumerate(places.tolist())]
        if ends is None:
            return self._part(inputs, [], {}, False)

        origins: dict[Origin, float] = {"old": old}
        if not feature.blank(old):
            origins |= {number: axis.value(point, row) for number, point in axis.origins.items()}
        values = {
            o: weights.best_values(query, position, edges, ends, start, old, own)
            for o, start in origins.items()
        }
        cells = np.flatnonzero(~np.isnan(ends[0]))
        graded = not (feature.unordered or feature.blank(old))
        acts = "acts", position
        weighed: list[tuple[int, GroundAtom, int]] = []
        capped = False
        for depth, level in enumerate(query.levels):
            priority = weights.COST - depth
            if depth and level.measure == "l0":
                weighed.append((weights.COST, acts, weights.PREMIUM))
                continue
            prices = np.array([own.price(level, feature, origins[o], values[o][cells], old) for o in origins])
            units = weights.units(level, np.nan_to_num(prices), scale)
            capped |= priority == weights.COST and _is_capped(units)
            # What every action on the feature pays is known as soon as there is one.
            shared = int(units.min()) if units.size else 0
            weighed.append((priority, acts, shared))
            for origin, rest in zip(origins, (units - shared).tolist(), strict=True):
                by_cell = dict(zip(cells.tolist(), rest, strict=True))
                if graded:
                    shares = weights.by_edge(by_cell, cell_of(edges, origins[origin]))
                    weighed += [(priority, ("pays", position, origin, edge), w) for edge, w in shares if w]
                elif origin == "old":
                    weighed += [
                        (priority, ("chooses", position, cell), w) for cell, w in by_cell.items() if w
                    ]
        return self._part(inputs, weighed, values, capped)

    def _limits(
        self, axis: Axis, feature: Feature, edges: np.ndarray, old: float
    ) -> tuple[np.ndarray | None, list[GroundAtom]]:
        """The ends of the cells, if there can be an action; and the inputs that bar values."""
        position, blank = axis.position, bool(feature.blank(old))
        beyond_data = old < feature.span[0] or old > feature.span[1]
        key = "limits", feature, edges.tobytes(), blank, old if beyond_data else None
        if key not in self._remembered:
            ends, inputs = None, declared_inputs(position, feature, old)
            if position in axis.causal.affected:
                low, high = feature.range
                beyond = np.flatnonzero((np.append(edges[1:], np.inf) < low) | (edges >= high)) + 1
                inputs += [("outside", position, cell) for cell in beyond.tolist()]
                if blank:
                    inputs.append(("blank", position))
            if may_act(feature, old):
                ends = weights.cell_ends(feature, edges, old)
                empty = np.flatnonzero(np.isnan(ends[0]))[1:].tolist()
                unused = range(len(edges) + 1, len(axis.cuts) + 1)  # where cuts coincide for this row
                inputs += [("closed", position, cell) for cell in (*empty, *unused)]
            self._remembered[key] = ends, inputs
        return self._remembered[key]

    def _part(
        self,
        inputs: Iterable[GroundAtom],
        weighed: Iterable[tuple[int, GroundAtom, int]],
        values: Mapping[Origin, np.ndarray],
        capped: bool,
    ) -> PricedPart:
        """An atom that grounding has left out is never true, and needs no weight."""
        literals = self.literals
        kept = [(priority, literals[atom], w) for priority, atom, w in weighed if w and literals.get(atom)]
        return PricedPart(frozenset(literals[atom] for atom in inputs), tuple(kept), values, capped)


def actions_in(shown: Iterable[GroundAtom], parts: Mapping[int, PricedPart]) -> dict[int, float]:
    """Reads an answer set's chosen cells back as values."""
    origins, cells = {}, {}
    for predicate, position, argument in shown:
        if predicate == "acts_from":
            origins[position] = argument
        elif predicate == "chooses":
            cells[position] = argument
    return {p: float(parts[p].values[origins.get(p, "old")][cells[p]]) for p in sorted(cells)}


def _is_capped(units: np.ndarray) -> bool:
    return bool((np.abs(units) >= weights.CAP).any())
