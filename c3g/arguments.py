"""Checks the Explainer's arguments, and restates them in the terms of the parts below it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from math import inf
from numbers import Real
from typing import Any, NamedTuple, get_args

import numpy as np
import pandas as pd

from c3g.causal.feature import Cost, Feature
from c3g.causal.frames import in_pandas
from c3g.causal.model import CausalModel
from c3g.causal.plausible import aligned, holds_one_each
from c3g.causal.rows import Rows
from c3g.errors import C3GError, check_count, did_you_mean
from c3g.language.ground import Declaration, Source
from c3g.language.rules import Rules
from c3g.language.values import MAX_AMOUNT
from c3g.models.targets import OWN_LABEL, read_target
from c3g.solve.binding import check_domains
from c3g.solve.bound_model import BoundModel
from c3g.solve.query import Aim, Query, Requirement

RulesArgument = Rules | str | os.PathLike[str]
Weights = Mapping[str, float]
Names = str | Iterable[str]
Also = Sequence[tuple[Any, Any]]  # further models, each with the target that it must give
NOT_ACTIONABLE, WEIGHTS = Source("actionable="), Source("weights=")
SECONDS = 10.0  # for each row, where neither time nor work is limited


class Limits(NamedTuple):
    """A question's own limits, as the user gave them."""

    actionable: Names | None = None
    max_changes: int | None = None
    time_limit: float | None = None
    work_limit: float | None = None
    also: Also | None = None
    weights: Weights | None = None
    max_cost: float | None = None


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
    for name, weight in _read_weights(weights).items():
        declarations.append(Declaration("weight", name, (weight,), WEIGHTS))
    return declarations


def read_query(
    model: BoundModel, target: Any, limits: Limits, aim: Aim = "cheapest", subject: str | None = None
) -> Query:
    causal = model.causal
    if limits.max_changes is not None:
        check_count(limits.max_changes, "max_changes", least=0)
    work = _positive(limits.work_limit, "work_limit", "a number", default=inf)
    seconds = _positive(
        limits.time_limit, "time_limit", "a number of seconds", SECONDS if work == inf else inf
    )
    position = None
    if subject is not None:
        (position,) = positions_of([subject], causal, "maximize" if aim == "highest" else "minimize")
        if causal.features[position].unordered:
            raise C3GError(
                f"{subject!r} has no order to maximize or minimize. Declare ordered({subject}, ...)."
            )
    features = _weighted(causal, _limited(causal, limits.actionable), limits.weights)
    check_domains(model, features)
    requirement = Requirement(model, read_target(target, model.imported) or OWN_LABEL)
    return Query(
        (requirement,),
        features,
        limits.max_changes,
        aim=aim,
        subject=position,
        time_limit=seconds,
        work_limit=work,
        max_cost=_read_max_cost(limits.max_cost, aim),
    )


def read_also(also: Also | None) -> tuple[list[Any], list[Any]]:
    """The models, and their targets."""
    pairs: Any = [] if also is None else also if isinstance(also, list | tuple) else [None]
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise C3GError("`also` takes a list of (model, target) pairs, as in also=[(forest, 1)].")
    if any(target is None for _, target in pairs):
        raise C3GError("`also` needs a target for each model, not None.")
    return [model for model, _ in pairs], [target for _, target in pairs]


@contextmanager
def blaming_also() -> Iterator[None]:
    """Tells an error about a further model from one about the first."""
    try:
        yield
    except C3GError as error:
        raise C3GError(f"In `also`: {error.message}", error.excerpt) from error


def with_requirements(query: Query, models: Sequence[BoundModel], targets: Sequence[Any]) -> Query:
    """The query, with further models that must give their targets."""
    if not models:
        return query
    further = []
    with blaming_also():
        for model, target in zip(models, targets, strict=True):
            check_domains(model, query.features)
            further.append(Requirement(model, read_target(target, model.imported) or OWN_LABEL))
    return replace(query, requirements=(*query.requirements, *further))


def labels_by_row(target: Any, rows: Rows, model: BoundModel) -> np.ndarray | None:
    """Each row's own target, where `target` gives one for each row; else None.

    A Series does, and so does a list or an array that is as long as the frame and repeats a label.
    """
    is_series = isinstance(in_pandas(target), pd.Series)
    if not isinstance(rows, pd.DataFrame) or not (is_series or isinstance(target, np.ndarray | list | tuple)):
        return None
    if not is_series:
        if not holds_one_each(target, len(rows)):
            return None
        if not pd.Series(target).duplicated().any():
            if isinstance(target, np.ndarray) and len(rows) > 1:
                raise C3GError(
                    "`target` is an array with as many labels as there are rows. Pass a Series for one "
                    "target in each row, or a list for any of these labels."
                )
            return None
    labels = aligned(target, rows.index, "target")
    if labels.isna().any():
        raise C3GError(f"`target` has no label for the row {labels.index[labels.isna()][0]!r}.")
    if len(labels):
        read_target(labels.unique().tolist(), model.imported)
    return labels.to_numpy(dtype=object)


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


def _read_weights(weights: Weights | None) -> dict[str, float]:
    items = _items(weights, "weights")
    for name, weight in items:
        if not (_is_finite(weight) and weight >= 0):
            raise C3GError(f"`weights` gives {name!r} the weight {weight!r}. It must be a number, 0 or more.")
    return {name: float(weight) for name, weight in items}


def _weighted(
    causal: CausalModel, features: tuple[Feature, ...], weights: Weights | None
) -> tuple[Feature, ...]:
    given = _read_weights(weights)
    positions_of(given, causal, "weights")
    return (
        tuple(_reweighted(f, given[f.name]) if f.name in given else f for f in features)
        if given
        else features
    )


def _reweighted(feature: Feature, weight: float) -> Feature:
    """The declaration sets the feature's weight rules aside."""
    declared = Declaration("weight", feature.name, (weight,), WEIGHTS)
    return feature.variant(weight=weight, declarations=(*feature.declarations, declared))


def _read_max_cost(max_cost: Any, aim: Aim) -> float:
    if max_cost is None:
        return inf
    if not (isinstance(max_cost, Real) and float(max_cost) >= 0):
        raise C3GError(f"`max_cost` must be a number, 0 or more, not {max_cost!r}.")
    if aim != "cheapest":
        raise C3GError("`max_cost` limits counterfactuals. Leave it out for semifactuals.")
    return float(max_cost)


def _items(mapping: Any, argument: str) -> list[tuple[str, Any]]:
    if mapping is not None and not hasattr(mapping, "items"):
        raise C3GError(f"`{argument}` must be a dict by column name, not {type(mapping).__name__}.")
    return [] if mapping is None else [(str(name), value) for name, value in mapping.items()]


def _is_finite(value: Any) -> bool:
    return isinstance(value, Real) and abs(float(value)) <= MAX_AMOUNT


def _positive(value: Any, argument: str, kind: str, default: float) -> float:
    if value is None:
        return default
    if not (isinstance(value, Real) and float(value) > 0):
        raise C3GError(f"`{argument}` must be {kind} above 0, not {value!r}.")
    return float(value)
