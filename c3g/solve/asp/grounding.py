"""Grounds the encodings in `asp/` on some facts."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from itertools import chain
from typing import Any

import clingo

GroundAtom = tuple[Any, ...]  # its predicate, then its arguments as numbers and names


@cache
def encoding(name: str) -> str:
    return (files("c3g.asp") / f"{name}.lp").read_text(encoding="utf-8")


@lru_cache(maxsize=4096)
def key_of(symbol: clingo.Symbol) -> GroundAtom:
    arguments = (a.number if a.type == clingo.SymbolType.Number else a.name for a in symbol.arguments)
    return symbol.name, *arguments


def ground(
    encodings: Sequence[str], facts: Iterable[str], observer: Any, predicates: Collection[str]
) -> dict[GroundAtom, int]:
    """Passes the ground program to a `clingo.Observer`. Gives the literals of the `predicates`."""
    control = clingo.Control(["--warn=none"])
    control.register_observer(observer, replace=True)
    control.add("\n".join([*map(encoding, encodings), *facts]))
    control.ground()
    atoms = control.symbolic_atoms
    return {
        key_of(atom.symbol): atom.literal
        for name, arity, _ in atoms.signatures
        if name in predicates
        for atom in atoms.by_signature(name, arity)
    }


class AspifWriter:
    """An observer that writes a ground program in aspif, clingo's own format for them."""

    def __init__(self) -> None:
        self._lines = ["asp 1 0 0 incremental"]

    @property
    def text(self) -> str:
        return "\n".join([*self._lines, "0\n"])

    def rule(self, choice: bool, head: Sequence[int], body: Sequence[int]) -> None:
        self._write(1, int(choice), len(head), *head, 0, len(body), *body)

    def weight_rule(
        self, choice: bool, head: Sequence[int], bound: int, body: Sequence[tuple[int, int]]
    ) -> None:
        self._write(1, int(choice), len(head), *head, 1, bound, len(body), *chain(*body))

    def minimize(self, priority: int, literals: Sequence[tuple[int, int]]) -> None:
        self._write(2, priority, len(literals), *chain(*literals))

    def output_atom(self, symbol: clingo.Symbol, atom: int) -> None:
        self.output_term(symbol, [atom] if atom else [])

    def output_term(self, symbol: clingo.Symbol, condition: Sequence[int]) -> None:
        self._write(4, len(str(symbol)), symbol, len(condition), *condition)

    def external(self, atom: int, value: clingo.TruthValue) -> None:
        self._write(5, atom, value.value)

    def heuristic(
        self, atom: int, kind: clingo.HeuristicType, bias: int, priority: int, condition: Sequence[int]
    ) -> None:
        self._write(7, kind.value, atom, bias, priority, len(condition), *condition)

    def _write(self, *fields: object) -> None:
        self._lines.append(" ".join(map(str, fields)))
