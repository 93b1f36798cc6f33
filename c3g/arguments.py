"""Checks the Explainer's arguments, and restates them in the terms of the parts below it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, get_args

import pandas as pd

from c3g.causal.feature import Cost, Feature
from c3g.causal.model import CausalModel
from c3g.errors import C3GError, check_count, did_you_mean
from c3g.language.ground import Declaration, Source
from c3g.language.rules import Rules
from c3g.language.values import MAX_AMOUNT
from c3g.models.targets import read_target
from c3g.solve.answering import OWN_LABEL
from c3g.solve.assembly import check_domains
from c3g.solve.problem import Problem
from c3g.solve.question import Aim, Question

RulesArgument = Rules | str | os.PathLike[str]
Names = str | Iterable[str]
NOT_ACTIONABLE = Source("actionable=")


def read_rules(rules: RulesArgument | Iterable[RulesArgument] | None) -> list[Rules]:
    listed: Any = () if rules is None else rules if pd.api.types.is_list_like(rules) else [rules]
    for each in listed:
        if not isinstance(each, Rules | str | os.PathLike):
            raise C3GError(f"`rules` takes a path, a Rules, or a list of them, not {type(each).__name__}.")
        if isinstance(each, str) and each.rstrip().endswith(".") and not os.path.exists(each):
            raise C3GError("`rules` takes a path. For text, pass `c3g.Rules.parse(text)`.")
    return [each if isinstance(each, Rules) else Rules.read(each) for each in listed]


def read_cost(cost: Any) -> Cost:
    if cost not in get_args(Cost):
        raise C3GError(f"`cost` is {cost!r}. Choose one of {', '.join(map(repr, get_args(Cost)))}.")
    return cost


def read_keywords(
    immutable: Names, ranges: Mapping[str, Any] | None, weights: Mapping[str, float] | None
) -> list[Declaration]:
    declarations = [Declaration("immutable", name, (), Source("immutable=")) for name in names_in(immutable)]
    for name, ends in _items(ranges, "ranges"):
        ends = tuple(ends) if pd.api.types.is_list_like(ends) else ()
        if not (len(ends) == 2 and all(map(_is_finite, ends)) and ends[0] <= ends[1]):
            raise C3GError(f"`ranges` must give {name!r} two finite numbers, the lower one first.")
        declarations.append(Declaration("range", name, tuple(map(float, ends)), Source("ranges=")))
    for name, weight in _items(weights, "weights"):
        if not (_is_finite(weight) and weight >= 0):
            raise C3GError(f"`weights` gives {name!r} the weight {weight!r}. It must be a number, 0 or more.")
        declarations.append(Declaration("weight", name, (float(weight),), Source("weights=")))
    return declarations


def read_question(
    problem: Problem,
    target: Any,
    actionable: Names | None,
    max_changes: int | None,
    time_limit: float,
    aim: Aim = "cheapest",
    subject: str | None = None,
) -> Question:
    causal = problem.causal
    if max_changes is not None:
        check_count(max_changes, "max_changes", least=0)
    if not (isinstance(time_limit, Real) and time_limit > 0):
        raise C3GError(f"`time_limit` must be a number of seconds above 0, not {time_limit!r}.")
    position = None
    if subject is not None:
        (position,) = positions_of([subject], causal, "maximize" if aim == "highest" else "minimize")
        if causal.features[position].unordered:
            raise C3GError(
                f"{subject!r} has no order to maximize or minimize. Declare ordered({subject}, ...)."
            )
    features = _limited(causal, actionable)
    check_domains(problem, features)
    asked = read_target(target, problem.model) or OWN_LABEL
    return Question(asked, features, max_changes, float(time_limit), aim, position)


def read_aim(maximize: str | None, minimize: str | None) -> tuple[Aim, str | None]:
    if maximize is not None and minimize is not None:
        raise C3GError("Give `maximize` or `minimize`, not both.")
    if maximize is not None:
        return "highest", maximize
    return ("costliest", None) if minimize is None else ("lowest", minimize)


def names_in(names: Names) -> list[str]:
    return [str(name) for name in names] if pd.api.types.is_list_like(names) else [str(names)]


def positions_of(names: Names, causal: CausalModel, argument: str) -> list[int]:
    listed = names_in(names)
    for name in listed:
        if name not in causal.index:
            raise C3GError(
                f"`{argument}` names {name!r}, which is no column.{did_you_mean(name, causal.names)}"
            )
    return [causal.index[name] for name in listed]


def _limited(causal: CausalModel, actionable: Names | None) -> tuple[Feature, ...]:
    if actionable is None:
        return causal.features
    free = set(positions_of(actionable, causal, "actionable"))
    # A one-hot group is acted on as a whole, so naming one of its columns names it.
    hot = causal.one_hot_groups
    free |= {causal.index[g.feature] for g in hot if any(causal.index[str(m)] in free for m in g.arguments)}
    return tuple(f if p in free else f.without_actions(NOT_ACTIONABLE) for p, f in enumerate(causal.features))


def _items(mapping: Any, argument: str) -> list[tuple[str, Any]]:
    if mapping is not None and not hasattr(mapping, "items"):
        raise C3GError(f"`{argument}` must be a dict by column name, not {type(mapping).__name__}.")
    return [] if mapping is None else [(str(name), value) for name, value in mapping.items()]


def _is_finite(value: Any) -> bool:
    return isinstance(value, Real) and abs(float(value)) <= MAX_AMOUNT
