"""Drives clingo: ground once, then pass each row as inputs and weights."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import clingo

Key = tuple[Any, ...]  # an atom: its predicate, then its arguments as numbers and names

# Trying "pay nothing" first makes the first model a cheap one.
OPTIONS = ["--warn=none", "--heuristic=Domain", "--dom-mod=false,opt", "--no-init-moms"]
SOLVES_PER_CONTROL = 400  # weights pile up inside clasp, so it is started afresh now and then
QUICK_CONFLICTS = "500"  # most searches end within these, and need no thread to watch the clock
PATIENCE = 0.05  # seconds between looks at the clock and at Ctrl-C


@dataclass(frozen=True, eq=False)
class Part:
    """Some of a question: the inputs that are true, and (priority, literal, weight) to minimise."""

    inputs: frozenset[int] = frozenset()
    weights: tuple[tuple[int, int, int], ...] = ()


class Overweight(Exception):
    """Many atoms are equivalent, and their weights together pass what clasp can hold."""


class AnswerSet(NamedTuple):
    shown: list[Key] | None  # of the best model found; None without one
    costs: dict[int, int]  # by priority
    proved: bool


@cache
def encoding(name: str) -> str:
    return (files("c3g.asp") / f"{name}.lp").read_text(encoding="utf-8")


def key_of(symbol: clingo.Symbol) -> Key:
    return symbol.name, *(
        a.number if a.type == clingo.SymbolType.Number else a.name for a in symbol.arguments
    )


class Solver:
    def __init__(self, encodings: Sequence[str], facts: Iterable[str]) -> None:
        self.text = "\n".join([*map(encoding, encodings), "% ---- The model and the rules ----", *facts])
        self._atoms: dict[tuple[str, int], dict[Key, int]] = {}
        self._keys: dict[clingo.Symbol, Key] = {}
        self.renew()

    def renew(self) -> None:
        """Forgets every question so far. Atoms keep their numbers."""
        self.control = clingo.Control(OPTIONS)
        self._allow(QUICK_CONFLICTS)
        self.control.enable_cleanup = False
        self.control.add(self.text)
        self.control.ground()
        self._parts: set[Part] = set()
        self._solves = 0

    def atoms(self, predicate: str, arity: int) -> dict[Key, int]:
        """The literal of each ground atom, by its arguments."""
        if (predicate, arity) not in self._atoms:
            found = self.control.symbolic_atoms.by_signature(predicate, arity)
            self._atoms[predicate, arity] = {key_of(atom.symbol)[1:]: atom.literal for atom in found}
        return self._atoms[predicate, arity]

    def solve(self, parts: Iterable[Part], deadline: float) -> AnswerSet:
        """The best model under `parts`, which replace the last call's. `deadline` is by time.monotonic."""
        if self._solves >= SOLVES_PER_CONTROL:
            self.renew()
        best = AnswerSet(None, {}, False)

        def keep(model: clingo.Model) -> None:
            nonlocal best
            shown = [self._key(symbol) for symbol in model.symbols(shown=True)]
            costs = dict(zip(model.priority, model.cost, strict=True))
            if best.shown is None or list(costs.values()) < list(best.costs.values()):
                best = AnswerSet(shown, costs, False)

        # An interrupted call leaves clasp unfit for use, so until this one ends, a renewal is due.
        solves, self._solves = self._solves, SOLVES_PER_CONTROL
        try:
            self._switch_to(set(parts))
            quickly = self.control.solve(on_model=lambda _: time.monotonic() < deadline, on_last=keep)
        except RuntimeError as error:
            if "weight too large" in str(error):
                raise Overweight from error
            raise
        proved = quickly.exhausted or self._solve_at_length(keep, deadline)
        self._solves = solves + 1
        return best._replace(proved=proved)

    def _solve_at_length(self, keep: Any, deadline: float) -> bool:
        if time.monotonic() >= deadline:
            return False
        self._allow("umax")
        with self.control.solve(on_model=keep, async_=True) as handle:
            while not handle.wait(max(0.0, min(PATIENCE, deadline - time.monotonic()))):
                if time.monotonic() >= deadline:
                    handle.cancel()
            result = handle.get()
        self._allow(QUICK_CONFLICTS)
        return result.exhausted and not result.interrupted

    def _allow(self, conflicts: str) -> None:
        settings: Any = self.control.configuration.solve
        settings.solve_limit = conflicts

    def _switch_to(self, parts: set[Part]) -> None:
        """A weight cannot be taken back, so it is cancelled by its negative."""
        gone, come = self._parts - parts, parts - self._parts
        weights: dict[int, dict[int, int]] = defaultdict(dict)
        were: set[int] = set()
        are: set[int] = set()
        for sign, group, inputs in ((-1, gone, were), (1, come, are)):
            for part in group:
                inputs |= part.inputs
                for priority, literal, weight in part.weights:
                    level = weights[priority]
                    level[literal] = level.get(literal, 0) + sign * weight
        with self.control.backend() as backend:
            for literal in were - are:
                backend.add_external(literal, clingo.TruthValue.False_)
            for literal in are - were:
                backend.add_external(literal, clingo.TruthValue.True_)
            for priority, changes in weights.items():
                backend.add_minimize(priority, [change for change in changes.items() if change[1]])
        self._parts = parts

    def _key(self, symbol: clingo.Symbol) -> Key:
        return self._keys.get(symbol) or self._keys.setdefault(symbol, key_of(symbol))
