"""Writes out trees whose splits read several columns, as trees whose splits read one.

Each column's values fall into numbered levels, and a set of levels is the bits of an integer. A split is a
multi-valued decision diagram over the levels. A path through the tree narrows the levels that are left, so
that the later splits on it shrink or fall away.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from c3g.models.conversion.parsed import MAX_NODES

ALL_LEVELS = -1
_LEAF = np.array([[-1, 1, 0]])
Levels: TypeAlias = dict[int, int]  # what is left of each column that a path has narrowed


class TooManyNodes(Exception):
    """The written trees would pass `MAX_NODES`."""


@dataclass(frozen=True, eq=False)
class Diagram:
    """Goes on by the case that holds the column's level. There are two or more, which are disjoint."""

    column: int
    cases: tuple[tuple[int, Condition], ...]
    columns: tuple[int, ...]  # all that it reads


Condition: TypeAlias = Diagram | bool


def columns_of(condition: Condition) -> tuple[int, ...]:
    return condition.columns if isinstance(condition, Diagram) else ()


@dataclass(frozen=True, eq=False)
class Branch:
    """An inner node, whose children may be shared. None is a leaf.

    A leaf's number is the sum of the `offset`s of the branches on its path that hold.
    """

    condition: Condition
    no: Branch | None
    yes: Branch | None
    offset: int

    @cached_property
    def columns(self) -> tuple[int, ...]:
        """Those that it and the branches below it read."""
        below = (column for child in (self.no, self.yes) if child for column in child.columns)
        return tuple({*columns_of(self.condition), *below})


class Diagrams:
    """Makes reduced diagrams, of which equal ones are the same object."""

    def __init__(self) -> None:
        self._made: dict[tuple[int, frozenset[tuple[int, Condition]]], Diagram] = {}
        self._narrowed: dict[tuple[Diagram, tuple[int, ...]], Condition] = {}

    def choice(
        self, column: int, cases: Iterable[tuple[int, Condition]], within: int = ALL_LEVELS
    ) -> Condition:
        """Only the levels `within` matter. The cases keep their others, so that trees share their tests."""
        merged: dict[Condition, int] = {}
        for levels, then in cases:
            if levels & within:
                merged[then] = merged.get(then, 0) | levels
        if len(merged) == 1:
            return next(iter(merged))
        key = column, frozenset([(levels & within, then) for then, levels in merged.items()])
        if key not in self._made:
            below = (each for then in merged for each in columns_of(then))
            distinct = tuple((levels, then) for then, levels in merged.items())
            self._made[key] = Diagram(column, distinct, tuple({column, *below}))
        return self._made[key]

    def narrowed(self, condition: Condition, open_levels: Levels) -> Condition:
        """The condition on the levels that are left."""
        if not isinstance(condition, Diagram):
            return condition
        key = condition, _levels_in(condition.columns, open_levels)
        if key not in self._narrowed:
            column, own = condition.column, open_levels.get(condition.column, ALL_LEVELS)
            cases = [
                (levels, self.narrowed(then, open_levels)) for levels, then in condition.cases if levels & own
            ]
            self._narrowed[key] = self.choice(column, cases, own)
        return self._narrowed[key]


class WrittenTree(NamedTuple):
    test: np.ndarray  # for each node, a position in `TreeWriter.tests`; -1 at a leaf
    left: np.ndarray  # the child for the test's levels
    right: np.ndarray
    leaf: np.ndarray  # the number of the original tree's leaf


class TreeWriter:
    """Works on subtrees as arrays, with a line for each node in preorder: test, subtree's size and leaf.

    A line holds no position, so a subtree is written once and copied wherever the same levels are left.
    """

    def __init__(self, diagrams: Diagrams) -> None:
        self.tests: dict[tuple[int, int], int] = {}  # each is a column, and some of its levels
        self._diagrams, self._room = diagrams, MAX_NODES
        self._written: dict[tuple[Branch, tuple[int, ...]], np.ndarray] = {}

    def write(self, root: Branch | None) -> WrittenTree:
        test, size, leaf = self._lines(root, {}).T
        self._written.clear()
        self._room -= len(test)
        inner = np.flatnonzero(test >= 0)
        left, right = np.full((2, len(test)), -1)
        left[inner], right[inner] = inner + 1, inner + 1 + size[inner + 1]
        return WrittenTree(test, left, right, leaf)

    def _lines(self, branch: Branch | None, open_levels: Levels) -> np.ndarray:
        if branch is None:
            return _LEAF
        key = branch, _levels_in(branch.columns, open_levels)
        if key not in self._written:
            self._written[key] = self._decided(branch, branch.condition, open_levels)
        return self._written[key]

    def _decided(self, branch: Branch, condition: Condition, open_levels: Levels) -> np.ndarray:
        """Tests the cases one after another, until the branch's condition is known to hold or to fail."""
        condition = self._diagrams.narrowed(condition, open_levels)
        if condition is False:
            return self._lines(branch.no, open_levels)
        if condition is True:
            return np.add(self._lines(branch.yes, open_levels), (0, 0, branch.offset))
        column, backwards, size = condition.column, list[Any](), 0
        for levels, then in reversed(condition.cases):
            narrower = open_levels | {column: levels & open_levels.get(column, ALL_LEVELS)}
            backwards.append(self._decided(branch, then, narrower))
            size += len(backwards[-1])
            if len(backwards) > 1:  # the last case needs no test
                size += 1
                backwards.append([(self.tests.setdefault((column, levels), len(self.tests)), size, 0)])
            if size > self._room:
                raise TooManyNodes
        return np.concatenate(backwards[::-1])


def _levels_in(columns: tuple[int, ...], open_levels: Levels) -> tuple[int, ...]:
    return tuple([open_levels.get(column, ALL_LEVELS) for column in columns])
