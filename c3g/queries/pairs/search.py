"""Enumerates regions with clingo: finds one pair of states, generalises it, and blocks the result.

Generalising is guided by counterexamples: a region is tried wide, and loses each cell in which clingo finds
two states that are no such pair.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TypeAlias

import clingo

from c3g.language.formulas import (
    AllOf,
    AnyOf,
    AtLeast,
    Changed,
    Compare,
    Formula,
    Helper,
    Not,
    Relation,
    walk,
)
from c3g.queries.pairs.cells import PairCells, Side
from c3g.solve.asp.grounding import encoding, key_of

CellRegion: TypeAlias = dict[str, dict[Side, set[int]]]  # the cells of each feature


class PairSearch:
    def __init__(self, cells: Mapping[str, PairCells], formulas: list[Formula]) -> None:
        self.cells, self.names = cells, list(cells)
        self.numbers = {formula: number for number, formula in enumerate(walk(formulas))}
        facts = [f"{name}({','.join(map(str, arguments))})." for name, *arguments in self._facts()]
        self.control = clingo.Control(["--warn=none"])
        self.control.enable_cleanup = False
        self.control.add("\n".join([encoding("formulas"), encoding("pairs"), *facts]))
        self.control.ground()
        self.literals = {
            key_of(atom.symbol): atom.literal
            for signature in (("at", 3), ("holds", 1), ("changes", 1))
            for atom in self.control.symbolic_atoms.by_signature(*signature)
        }
        with self.control.backend() as backend:
            self.new = backend.add_atom()  # assumed to keep out of the regions that are listed already
            backend.add_rule([self.new], choice=True)

    def regions(self, formula: Formula, changes: int) -> Iterator[CellRegion]:
        """Until every pair that meets the formula with so many changes is in one of them."""
        holds = self.literals.get(("holds", self.numbers[formula]))
        counted = self.literals.get(("changes", changes))
        while holds and counted and (region := self._solve([self.new, holds, counted])):
            self._widen(region, holds)
            with self.control.backend() as backend:
                backend.add_rule([], [self.new, holds, *self._inside(region)])
            yield region

    def _widen(self, region: CellRegion, holds: int) -> None:
        """Frees whole axes first, since a feature that need not be named reads best; then single cells."""
        moved = [name for name in self.names if self.cells[name].still not in region[name]["move"]]
        axes: list[tuple[str, Side]] = [(name, "was") for name in self.names if name not in moved]
        for name, _ in axes:
            region[name]["now"] = self._every(name, "now")
        axes += [(name, side) for name in moved for side in ("was", "now")]
        for name in moved:
            # A change keeps its direction at first, so that a rule on direction does not narrow its values.
            (own,), still = region[name]["move"], self.cells[name].still
            alike = {cell for cell in self._every(name, "move") - {still} if (cell > still) == (own > still)}
            self._grow(region, holds, name, "move", alike)
        for name, side in axes:
            self._grow(region, holds, name, side, self._every(name, side), wholly=True)
        for name, side in reversed(axes):  # what changes has the first claim, which makes for fewer regions
            self._grow(region, holds, name, side, self._every(name, side))
        for name in moved:
            self._grow(region, holds, name, "move", self._every(name, "move") - {self.cells[name].still})

    def _grow(
        self, region: CellRegion, holds: int, name: str, side: Side, tried: set[int], wholly: bool = False
    ) -> None:
        """Takes all of `tried`, less each cell that lets in a state which fails. Intervals stay unbroken."""
        known, region[name][side] = region[name][side], tried
        while tried != known and (failing := self._solve([-self.new, -holds, *self._inside(region)])):
            (cell,) = failing[name][side]
            if wholly:
                tried = known
            elif self.cells[name].number or side == "move":
                tried = {each for each in tried if (each < cell if cell > max(known) else each > cell)}
            else:
                tried = tried - {cell}
            region[name][side] = tried

    def _every(self, name: str, side: Side) -> set[int]:
        return set(range(len(self.cells[name].cells[side])))

    def _inside(self, region: CellRegion) -> list[int]:
        return [
            -self.literals["at", side, feature, cell]
            for feature, name in enumerate(self.names)
            for side, chosen in region[name].items()
            for cell in self._every(name, side) - chosen
        ]

    def _solve(self, assumptions: list[int]) -> CellRegion | None:
        with self.control.solve(assumptions, yield_=True) as models:
            for model in models:
                region: CellRegion = {name: {} for name in self.names}
                for _, side, feature, cell in map(key_of, model.symbols(shown=True)):
                    region[self.names[feature]][side] = {cell}
                return region
        return None

    def _facts(self) -> Iterator[tuple[object, ...]]:
        places = {name: place for place, name in enumerate(self.names)}
        for name, cells in self.cells.items():
            every = {side: self._every(name, side) for side in cells.cells}
            yield "still", places[name], cells.still
            yield from (("cell", side, places[name], f"0..{len(each) - 1}") for side, each in every.items())
            if cells.feature.unordered:
                yield "unordered", places[name]
            else:
                yield from (("leads", places[name], *three) for three, _ in cells.consistent(every))
        for formula, number in self.numbers.items():
            match formula:  # nobody here has a missing value, so such a test needs no fact
                case Not():
                    yield "negation", number, self.numbers[formula.part]
                case AllOf() | AnyOf() | Helper():
                    yield "all_of" if isinstance(formula, AllOf) else "any_of", number
                    yield from (("part", number, self.numbers[part]) for part in formula.parts)
                case AtLeast():
                    yield "at_least", number, formula.bound
                    for place, (part, weight) in enumerate(zip(formula.parts, formula.weights, strict=True)):
                        yield "counts", number, place, self.numbers[part], weight
                case Changed():
                    yield "on_change", number, places[formula.feature]
                case Compare() | Relation():
                    name = formula.feature if isinstance(formula, Compare) else formula.sum.terms[0].feature
                    side, passing = self.cells[name].passing(formula)
                    yield from (("on_cell", number, side, places[name], cell) for cell in passing)
