"""Joins a model, its data and the user's rules into a Problem, and fits rows to it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd

from c3g.errors import C3GError, did_you_mean
from c3g.features import groups
from c3g.features.columns import distinct
from c3g.features.feature import Cost, Feature
from c3g.features.rows import encode_frame, encode_record
from c3g.features.schema import NO_DOMAIN, Evidence, describe
from c3g.features.world import World
from c3g.language.formulas import Compare, walk
from c3g.language.ground import Declaration, GroundRules, Kind
from c3g.language.rules import Rules
from c3g.models.describe import in_words, listing
from c3g.models.forms import DecisionList, Model
from c3g.models.importer import import_model
from c3g.models.rule_model import RuleModel
from c3g.solve.problem import Problem

SAMPLE_ROWS = 20_000


class Setting:
    """The Problem is built once from the data; without data, from the first rows that are asked about.

    It is built again only when a row brings a column or a category that it must tell from the others.
    """

    def __init__(
        self,
        model: Any,
        data: pd.DataFrame | None,
        rules: Sequence[Rules],
        keywords: Sequence[Declaration],
        cost: Cost,
    ) -> None:
        self._written = model if isinstance(model, RuleModel) else None
        self.model = import_model(model, data)
        self._data, self._rules, self._keywords, self._cost = data, rules, keywords, cost
        self._met: dict[str, dict[Any, None]] = {}
        self._features: dict[str, Feature] = {}
        self._problem = None if data is None else self._build()

    @property
    def problem(self) -> Problem:
        """For a question without a row."""
        if self._problem is None:
            self._met = {name: {} for name in self._named()}
            self._problem = self._build()
        return self._problem

    def fit(self, rows: pd.DataFrame | Mapping[str, Any]) -> tuple[Problem, np.ndarray]:
        """The Problem for a frame or a single record, and the rows as its states."""
        names = list(rows.keys())
        if self._data is None and (self._problem is None or not self._met.keys() >= set(names)):
            self._meet(rows, names)
        problem = self.problem
        _check_columns(problem, names)
        states = _encode(problem.world, rows)
        features = problem.world.features
        highest = states[0] if len(states) == 1 else np.fmax.reduce(states, axis=0, initial=0)
        new = [
            features[position].name
            for position in problem.relevant
            if (known := features[position].categories) is not None and highest[position] >= len(known)
        ]
        if not new:
            return problem, states
        self._meet(rows, new)
        return self.problem, _encode(self.problem.world, rows)

    def _meet(self, rows: pd.DataFrame | Mapping[str, Any], names: Iterable[str]) -> None:
        kept = self._met, self._features, self.model
        self._met, self._features = dict(self._met), dict(self._features)
        try:
            for name in names:
                column = rows[name] if isinstance(rows, pd.DataFrame) else pd.Series([rows[name]], name=name)
                self._met[name] = self._met.get(name, {}) | dict.fromkeys(distinct(column)[1])
                self._features.pop(name, None)
            if self._written is not None and self._data is None:
                self.model = import_model(self._written.resolved(self._met), None)
            self._problem = self._build()
        except C3GError:
            self._met, self._features, self.model = kept  # a bad row must not spoil later calls
            raise

    def _declarations(self) -> list[Declaration]:
        stated = [*(self._written.declarations if self._written else ()), *self._keywords]
        stated += [declaration for rules in self._rules for declaration in rules.declarations]
        members = [m for group in stated if group.kind == "one_hot" for m in groups.one_hot_members(group)]
        return stated + members

    def _named(self) -> list[str]:
        read = self.model.form.features if self.model.form else []
        declared = [declaration.feature for declaration in self._declarations()]
        compared = [name for rules in self._rules for name in rules.constants]
        return list(dict.fromkeys([*(self.model.columns or ()), *read, *declared, *compared]))

    def _build(self) -> Problem:
        declarations = self._declarations()
        columns = list(self._met if self._data is None else self._data.columns)
        one_hot = [d for d in declarations if d.kind == "one_hot"]
        names = list(dict.fromkeys([*columns, *(group.feature for group in one_hot)]))
        features = self._describe(names, declarations)
        vocabulary = {name: self._kind(feature) for name, feature in features.items()}
        if self._written is not None:
            self._written.check(vocabulary)
        _check_known(self.model, self._keywords, features, "the row" if self._data is None else "`data`")

        ground = [rules.ground(vocabulary) for rules in self._rules]
        sums = [groups.constant_sum_constraint(d, features) for d in declarations if d.kind == "constant_sum"]
        switches = [effect for group in one_hot for effect in groups.one_hot_effects(group, features)]
        ground.append(GroundRules(effects=tuple(switches), constraints=tuple(sums)))
        joined = GroundRules(*(sum((getattr(g, f.name) for g in ground), ()) for f in fields(GroundRules)))
        world = World(list(features.values()), joined, self._cost)
        texts = in_words(self.model, self._written), "\n\n".join(map(listing, self._rules))
        return Problem(world, self.model, self._sample(world), texts)

    def _sample(self, world: World) -> np.ndarray | None:
        if self._data is None or self.model.form is not None:
            return None
        return encode_frame(world, self._data.sample(min(len(self._data), SAMPLE_ROWS), random_state=0))

    def _describe(self, names: list[str], declarations: list[Declaration]) -> dict[str, Feature]:
        declared: dict[str, list[Declaration]] = defaultdict(list)
        constants: dict[str, list[Any]] = defaultdict(list)
        for declaration in declarations:
            declared[declaration.feature].append(declaration)
        for rules in self._rules:
            for name, values in rules.constants.items():
                constants[name].extend(values)
        form = self.model.form
        is_rules = isinstance(form, DecisionList)
        for test in walk([d.body for d in form.decisions] if isinstance(form, DecisionList) else []):
            if isinstance(test, Compare):
                constants[test.feature].append(test.value)
        for name in () if is_rules or form is None else form.features:
            if name not in self.model.categories and self._data is not None:
                constants[name].append(0)  # trees and slopes read it as a number
        for name in names:
            if name not in self._features:
                self._features[name] = describe(
                    Evidence(
                        name,
                        None if self._data is None else self._data.get(name),
                        tuple(declared[name]),
                        tuple(constants[name]),
                        None if is_rules else self.model.categories.get(name),
                        tuple(self._met.get(name, ())),
                    ),
                    self._cost,
                )
        return {name: self._features[name] for name in names}

    def _kind(self, feature: Feature) -> Kind:
        if feature.categories is None:
            return Kind()
        closed = self._data is not None or bool(feature.declared("categories", "ordered", "one_hot"))
        return Kind(feature.categories, feature.categories[: feature.levels], closed)


def _encode(world: World, rows: pd.DataFrame | Mapping[str, Any]) -> np.ndarray:
    return encode_frame(world, rows) if isinstance(rows, pd.DataFrame) else encode_record(world, rows)


def _check_known(
    model: Model, keywords: Sequence[Declaration], known: Mapping[str, Feature], place: str
) -> None:
    for name in model.columns or (model.form.features if model.form else ()):
        if name not in known:
            raise C3GError(
                f"The model reads the column {name!r}, which {place} lacks.{did_you_mean(name, known)}"
            )
    for keyword in keywords:
        name = keyword.feature
        if name not in known:
            raise C3GError(
                f"`{keyword.source}` names {name!r}, which is no column.{did_you_mean(name, known)}"
            )
        if keyword.kind == "range" and known[name].categories is not None:
            raise C3GError(f"`{keyword.source}` gives numbers for {name!r}, which holds categories.")


def _check_columns(problem: Problem, given: Collection[str]) -> None:
    def needed() -> set[str]:
        world = problem.world
        ruled = {world.names[position] for position in world.ruled}
        return ruled.union(problem.columns) - {group.feature for group in world.one_hot_groups}

    if lacking := problem.kept("columns", needed).difference(given):
        name = min(lacking)
        reader = "the model reads" if name in problem.columns else "the rules read"
        raise C3GError(f"The row lacks the column {name!r}, which {reader}.{did_you_mean(name, given)}")


def check_domains(problem: Problem, features: Sequence[Feature]) -> None:
    """A feature that the model reads and that can be acted on needs values to choose among."""
    for feature in (features[position] for position in problem.read):
        if not feature.actionable and [d.source for d in feature.declared("immutable", "indirect")] == [
            NO_DOMAIN
        ]:
            domain = "range" if feature.categories is None else "categories"
            raise C3GError(
                f"Nothing says which values {feature.name!r} can take. Pass `data`, "
                f"declare its {domain}(...), or make it immutable."
            )
