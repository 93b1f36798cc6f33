"""Drives clingo in multi-shot mode: it grounds once, and takes each row as external inputs and weights."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any, NamedTuple

import clingo

from c3g.solve.asp.grounding import AspifWriter, GroundAtom, ground, key_of
from c3g.solve.budget import POLL, Budget, in_background

# Trying "pay nothing" first makes the first answer set a cheap one.
OPTIONS = ["--warn=none", "--heuristic=Domain", "--dom-mod=false,opt", "--no-init-moms"]
SOLVES_PER_CONTROL = 400  # weights pile up inside clasp, so it is started afresh now and then
QUICK_CONFLICTS = 500  # most searches end within these, and need no thread to watch the clock
QUICK_WORK = 0.001  # for such a search, since asking clingo for its true count takes longer than it did
CONFLICTS_PER_UNIT = 30_000  # of work


@dataclass(frozen=True, eq=False)
class InstancePart:
    """Some of one row's instance: the inputs that are true, and (priority, literal, weight) to minimise."""

    inputs: frozenset[int] = frozenset()
    weights: tuple[tuple[int, int, int], ...] = ()


class WeightOverflow(Exception):
    """Many atoms are equivalent, and their weights together pass what clasp can hold."""


class AnswerSet(NamedTuple):
    shown: list[GroundAtom]
    costs: dict[int, int]  # by priority, the highest first


class ClingoSolver:
    """`literals` has the ground atoms of the `predicates`.

    The solving control gets only the ground program. One that has done the grounding is twice as slow a row.
    """

    def __init__(self, encodings: Sequence[str], facts: Iterable[str], predicates: Collection[str]) -> None:
        writer = AspifWriter()
        self.literals = ground(encodings, facts, writer, predicates)
        self._program = writer.text
        self._control = self._loaded()
        self._fresh: Future[clingo.Control] | None = None  # the job that loads the next control
        self._forbidden: list[list[int]] = []
        self._parts: dict[InstancePart, None] = {}
        self._solves = 0

    def forget(self) -> None:
        """The next search will not depend on the earlier ones."""
        if self._solves:
            self._solves = SOLVES_PER_CONTROL

    def forbid(self, atoms: Iterable[GroundAtom]) -> None:
        self._forbidden.append([self.literals[atom] for atom in atoms])
        self._add_constraints(self._forbidden[-1:])

    def optimise(
        self, parts: Iterable[InstancePart], budget: Budget, most: tuple[int, int] | None = None
    ) -> tuple[AnswerSet | None, bool]:
        """The best answer set found under `parts`, and whether that is proved.

        `most` is the highest priority, and the greatest cost there that is of interest.
        """
        if self._solves >= SOLVES_PER_CONTROL:
            self._renew(budget)
        self._switch_to(dict.fromkeys(parts))
        with self._bounded(*most) if most else nullcontext():
            found, complete = self._search(budget, only_last=True)
        return min(found, key=lambda each: list(each.costs.values()), default=None), complete

    def enumerate(self, bounds: Sequence[int], most: int, budget: Budget) -> list[AnswerSet]:
        """Under the same parts: the answer sets that cost at most `bounds`. Empty, unless it can list all."""
        settings: Any = self._control.configuration.solve
        settings.opt_mode, settings.models = ",".join(["enum", *map(str, bounds)]), most
        found, complete = self._search(budget, only_last=False)
        settings.opt_mode, settings.models = "opt", -1
        return found if complete else []

    @contextmanager
    def _bounded(self, priority: int, most: int) -> Iterator[None]:
        with self._control.backend() as backend:
            backend.add_minimize(priority, [])  # or the bound would fall on the first level that has weights
        settings: Any = self._control.configuration.solve
        settings.opt_mode = f"opt,{most}"
        try:
            yield
        finally:
            settings.opt_mode = "opt"

    def _loaded(self) -> clingo.Control:
        control = clingo.Control([*OPTIONS, "--solve-limit=0"])
        control.enable_cleanup = False
        control.add(self._program)
        control.solve()  # only to preprocess, which cannot be interrupted either
        settings: Any = control.configuration.solve
        settings.solve_limit = QUICK_CONFLICTS
        return control

    def _renew(self, budget: Budget) -> None:
        self._fresh = self._fresh or in_background(self._loaded)
        self._control = budget.wait_for(self._fresh)
        self._add_constraints(self._forbidden)
        self._fresh, self._parts, self._solves = None, {}, 0

    def _add_constraints(self, bodies: list[list[int]]) -> None:
        with self._control.backend() as backend:
            for body in bodies:
                backend.add_rule([], [literal for literal in body if literal])

    def _search(self, budget: Budget, only_last: bool) -> tuple[list[AnswerSet], bool]:
        found: list[AnswerSet] = []

        def keep(model: clingo.Model) -> None:
            shown = [key_of(symbol) for symbol in model.symbols(shown=True)]
            found.append(AnswerSet(shown, dict(zip(model.priority, model.cost, strict=True))))

        def on_model(model: clingo.Model) -> bool:
            if not only_last:
                keep(model)
            return not budget.exhausted

        # An interrupted call leaves clasp unfit for use, so until this one ends, a renewal is due.
        solves, self._solves = self._solves, SOLVES_PER_CONTROL
        try:
            complete = False
            if budget.work * CONFLICTS_PER_UNIT > QUICK_CONFLICTS:
                complete = self._control.solve(on_model=on_model, on_last=keep).exhausted
                budget.spend(QUICK_WORK if complete else QUICK_CONFLICTS / CONFLICTS_PER_UNIT)
            complete = complete or self._search_at_length(keep, budget)
        except RuntimeError as error:
            if "weight too large" in str(error):
                raise WeightOverflow from error
            raise
        self._solves = solves + 1
        return found, complete

    def _search_at_length(self, keep: Callable[[clingo.Model], None], budget: Budget) -> bool:
        if budget.exhausted:
            return False
        settings: Any = self._control.configuration.solve
        settings.solve_limit = int(min(budget.work * CONFLICTS_PER_UNIT + 1, 2**31 - 1))
        with self._control.solve(on_model=keep, async_=True) as handle:
            while not handle.wait(max(0.0, min(POLL, budget.seconds))):
                if budget.seconds <= 0:
                    handle.cancel()
            result = handle.get()
        settings.solve_limit = QUICK_CONFLICTS
        budget.spend(self._control.statistics["solving"]["solvers"]["conflicts"] / CONFLICTS_PER_UNIT)
        return result.exhausted and not result.interrupted

    def _switch_to(self, parts: dict[InstancePart, None]) -> None:
        """A weight cannot be taken back, so it is cancelled by its negative."""
        gone = [part for part in self._parts if part not in parts]
        come = [part for part in parts if part not in self._parts]
        weights: dict[int, dict[int, int]] = defaultdict(dict)
        were: set[int] = set()
        are: set[int] = set()
        for sign, group, inputs in ((-1, gone, were), (1, come, are)):
            for part in group:
                inputs |= part.inputs
                for priority, literal, weight in part.weights:
                    level = weights[priority]
                    level[literal] = level.get(literal, 0) + sign * weight
        solves, self._solves = self._solves, SOLVES_PER_CONTROL
        with self._control.backend() as backend:
            for literal in were - are:
                backend.add_external(literal, clingo.TruthValue.False_)
            for literal in are - were:
                backend.add_external(literal, clingo.TruthValue.True_)
            for priority, changes in weights.items():
                if nonzero := [change for change in changes.items() if change[1]]:
                    backend.add_minimize(priority, nonzero)
        self._parts, self._solves = parts, solves
