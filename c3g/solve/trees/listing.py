"""Lists each group's options. The rules are applied here, once, so that the search itself needs none."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import chain, product
from typing import Any

import numpy as np

from c3g.causal.intervention import Intervention
from c3g.causal.model import CausalModel
from c3g.language.ground import GroundRules
from c3g.solve.asp.cells import Axis, cell_of
from c3g.solve.asp.facts import Facts, Shape
from c3g.solve.asp.menus import Menu, menu
from c3g.solve.bound_model import BoundModel
from c3g.solve.query import Aim, Query
from c3g.solve.trees.groups import Group, groups
from c3g.solve.trees.leaves import Leaves
from c3g.solve.trees.options import Case, Options
from c3g.solve.trees.uses import Uses

FEW_OPTIONS = 500  # a group with more is parted into cases, if those are far fewer
FAR_FEWER = 8
MOST_CASES = 1000
MOST_VALUES = 2_000_000  # interventions times features, tried at once
MOST_BYTES = 50_000_000  # of remembered options
NO_EDGES = np.array([-np.inf])


class TooManyOptions(Exception):
    """The rules tie so many features together that their joint options cannot be listed."""


class Listing:
    def __init__(self, problem: BoundModel, shape: Shape, leaves: Leaves) -> None:
        self.problem, self.causal, self.shape, self.leaves = problem, problem.causal, shape, leaves
        self._groups: dict[frozenset[int], list[Group]] = {}
        self._cases: dict[tuple[Any, ...], list[Case]] = {}
        self._menus: dict[tuple[Any, ...], Menu] = {}
        self._bytes = 0

    def cases(self, row: np.ndarray, uses: Uses) -> list[Case]:
        """Every answer worth giving is in one of these. Rows share values, so each group's are remembered."""
        if self._bytes > MOST_BYTES:
            self._cases, self._menus, self._bytes = {}, {}, 0
        question, found = uses.question, []
        bits, features = row.view(np.int64).tolist(), question.features  # as bits, NaN equals itself
        for group in self._grouped(question):
            key = group, question.lifted, question.avoid, *[(features[p], bits[p]) for p in group.reads]
            cases = self._cases.get(key)
            if cases is None:
                cases = self._cases[key] = [case for case in self._list(group, row, uses) if all(case)]
                self._bytes += sum(options.memory for case in cases for options in case)
            found.append(cases)
        if math.prod(map(len, found)) > MOST_CASES:
            raise TooManyOptions
        return [list(chain.from_iterable(cases)) for cases in product(*found)]

    def _grouped(self, question: Query) -> list[Group]:
        causal = self.causal
        still = frozenset(
            p for p in causal.ruled if not question.features[p].actionable and p not in causal.affected
        )
        if still not in self._groups:
            self._groups[still] = groups(causal, self.problem.relevant_with(question.subject), still)
        return self._groups[still]

    def _list(self, group: Group, row: np.ndarray, uses: Uses) -> list[Case]:
        question, members = uses.question, group.members
        if group.causal is None and question.aim == "cheapest":
            (position,) = members
            if not question.features[position].blank(row[position]):
                return [[self._alone(position, row[position], uses)]]
        fine = [self._values(p, row, question, self.leaves.edges.get(p, NO_EDGES)) for p in members]
        size = math.prod(map(len, fine))
        if len(members) > 1 and size > FEW_OPTIONS:
            coarse = [self._values(p, row, question, NO_EDGES) for p in members]
            if FAR_FEWER * math.prod(map(len, coarse)) < size:
                return self._parted(group, row, uses, coarse, fine)
        actions = _combinations(members, fine, len(row))
        done, kept = self._apply(group, row, actions, question)
        return [[self._options(members, actions, done, kept, uses, charged=True)]]

    def _parted(
        self, group: Group, row: np.ndarray, uses: Uses, coarse: list[np.ndarray], fine: list[np.ndarray]
    ) -> list[Case]:
        """Once each member is held to one of the rules' own cells, none bears on another."""
        edges = {p: self._axes[p].cells(row)[0] for p in group.members}

        actions = _combinations(group.members, coarse, len(row))
        done, kept = self._apply(group, row, actions, uses.question)
        ends = np.array([_cells_of(edges[p], done.after[kept, p]) for p in group.members])
        ends, first = np.unique(ends, axis=1, return_index=True)
        if len(first) > MOST_CASES or len(first) * sum(map(len, fine)) * len(row) > MOST_VALUES:
            raise TooManyOptions
        cases: list[Case] = [[] for _ in first]
        for position, values, held in zip(group.members, fine, ends, strict=True):
            varied = actions[kept][first].repeat(len(values), axis=0)
            varied[:, position] = np.tile(values, len(first))
            done, fit = self._apply(group, row, varied, uses.question)
            fit &= _cells_of(edges[position], done.after[:, position]) == held.repeat(len(values))
            numbers = np.arange(len(first)).repeat(len(values))
            for number, case in enumerate(cases):
                options = self._options((position,), varied, done, fit & (numbers == number), uses, not case)
                options.outward = uses.question.aim == "cheapest" and options.line is not None
                case.append(options)
        return cases

    def _apply(
        self, group: Group, row: np.ndarray, actions: np.ndarray, question: Query
    ) -> tuple[Intervention, np.ndarray]:
        """Also says which are admissible, with no action that leaves its feature where it was."""
        done = Intervention(group.causal or self._unruled, row, actions, question.features, question.lifted)
        return done, done.admissible & (done.direct != np.isnan(actions)).all(axis=1)

    def _options(
        self,
        members: tuple[int, ...],
        actions: np.ndarray,
        done: Intervention,
        kept: np.ndarray,
        uses: Uses,
        charged: bool,
    ) -> Options:
        subject, heights = uses.question.subject, None
        if subject is not None and subject in members:
            sign = 1 if uses.question.aim == "highest" else -1
            heights = sign * np.fmax(done.after[:, subject], -np.inf)
            kept = kept & (heights > sign * np.fmax(done.before[:, subject], -np.inf))
        rows = kept.nonzero()[0]
        used = uses.of_charges(charged * (done.cost[rows] - done.prices[rows].sum(axis=1)))
        for p in members:
            used += uses.of_action(p, done.direct[rows, p], done.settled[rows, p], done.after[rows, p])
        cells = {
            p: _cells_of(self.leaves.edges[p], done.after[rows, p]) for p in members if p in self.leaves.edges
        }

        # Of the options that differ in nothing but rank, only the best matters.
        traits = np.array(
            [*cells.values(), *used[1:], *([] if heights is None else [heights[rows]]), used[0]]
        )
        order = np.lexsort(traits[::-1])
        first = np.ones(len(order), bool)
        first[1:] = (traits[:-1, order[1:]] != traits[:-1, order[:-1]]).any(axis=0)
        order = order[first]
        return Options(
            self.leaves,
            members,
            actions[rows[order]][:, list(members)],
            {position: each[order] for position, each in cells.items()},
            used[:, order],
            heights=None if heights is None else heights[rows[order]],
        )

    def _alone(self, position: int, old: float, uses: Uses) -> Options:
        """The common case, made quick: the nearest value in each cell of a feature that no rule ties."""
        feature, edges = uses.question.features[position], self.leaves.edges.get(position, NO_EDGES)
        key = feature, None if feature.span[0] <= old <= feature.span[1] else old
        if key not in self._menus:
            self._menus[key] = menu(feature, edges, old)
        choices, home = self._menus[key], cell_of(edges, old)
        after = np.concatenate([choices.greatest[:home], [old], choices.least[home + 1 :]])
        if feature.increasing:
            after[:home] = np.nan
        if feature.decreasing:
            after[home + 1 :] = np.nan
        cells = (after == after).nonzero()[0]
        after, acts = after[cells], cells != home
        return Options(
            self.leaves,
            (position,),
            np.where(acts, after, np.nan)[:, None],
            {position: cells} if position in self.leaves.edges else {},
            uses.of_action(position, acts, old, after),
            outward=position in self.leaves.line,
        )

    def _values(self, position: int, row: np.ndarray, question: Query, cuts: np.ndarray) -> np.ndarray:
        """NaN for no action; then the best value in each cell that the rules and `cuts` make."""
        feature, axis, old = question.features[position], self._axes[position], row[position]
        if not feature.actionable:
            return np.array([np.nan])
        choices = menu(feature, np.union1d(axis.cells(row)[0], cuts), old)
        aims: list[Aim] = [question.aim if question.subject in (None, position) else "cheapest"]
        if aims == ["costliest"]:  # where the price is flat, the nearest value wins the tie
            aims.append("cheapest")
        origins = [old, *(axis.value(point, row) for point in axis.origins.values())]
        values = np.unique([choices.values(origin, aim) for origin in origins for aim in aims])
        return np.append(np.nan, values[values == values])

    @cached_property
    def _axes(self) -> dict[int, Axis]:
        return Facts(self.problem, self.shape).axes

    @cached_property
    def _unruled(self) -> CausalModel:
        return CausalModel(self.causal.features, GroundRules(), self.causal.cost)


def _cells_of(edges: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(values), 0, edges.searchsorted(values))


def _combinations(members: Sequence[int], values: list[np.ndarray], width: int) -> np.ndarray:
    size = run = math.prod(map(len, values))
    if size * width > MOST_VALUES and len(members) > 1:
        raise TooManyOptions
    actions = np.full((size, width), np.nan)
    for position, own in zip(members, values, strict=True):
        run //= len(own)
        actions[:, position] = own[np.arange(size) // run % len(own)]
    return actions
