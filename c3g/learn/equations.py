"""From data and a causal graph to structural equations that a person can read."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise, product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from c3g.causal.columns import as_numbers, distinct
from c3g.causal.frames import Frame, to_pandas
from c3g.causal.schema import Evidence, describe
from c3g.errors import C3GError
from c3g.files import write_new
from c3g.language.rules import Rules
from c3g.language.unknown import means_unknown
from c3g.language.values import write_name, write_value
from c3g.learn import splines
from c3g.learn.splines import Group, Hinge, Sample, Spline, Split
from c3g.learn.suggest import known_columns

FEWEST_ROWS = 20  # and four more for each cause
MOST_ROWS = 10_000  # from which the pieces are chosen
MOST_NAMED = 20  # categories of one cause
HEADER = """\
% Structural equations, fitted to {rows:,} rows by least squares. They are only as right as the graph.
% R2 is the share of the variance that an equation explains in a quarter of the rows, held out to measure it.
% An action may still move these features. Declare indirect(f) for one that only its causes can move."""


class Region(NamedTuple):
    """Some values of one cause: the conditions that say so, and the splits whose far side they are on."""

    conditions: list[str]
    beyond: list[Split]


def fit_equations(data: Frame, graph: Any, path: str | os.PathLike[str] | None = None) -> Rules:
    """A `~` equation for each effect in `graph`: linear where that fits, and else in a few pieces.

    `graph` is (cause, effect) pairs of column names, or a networkx DiGraph. With `path`, the text is also
    written to that new file.
    """
    data = to_pandas(data, "data")
    causes = _read_graph(graph, data)
    blocks = [_equation(data, effect, names) for effect, names in causes.items()]
    text = "\n\n".join([HEADER.format(rows=len(data)), *blocks]) + "\n"
    rules = Rules.parse(text, "<equations>" if path is None else Path(path).name)
    if path is not None:
        write_new(path, text)
    return rules


def _read_graph(graph: Any, data: pd.DataFrame) -> dict[str, list[str]]:
    """Each effect's causes, with every effect after its own."""
    if hasattr(graph, "is_directed"):
        if not graph.is_directed():
            raise C3GError("`graph` has no directions. Pass a DiGraph, or (cause, effect) pairs.")
        graph = graph.edges()
    causes: dict[str, list[str]] = {}
    for edge in graph if pd.api.types.is_list_like(graph) else [graph]:
        pair = list(edge) if isinstance(edge, tuple | list | np.ndarray) else []
        if len(pair) != 2 or any(map(pd.api.types.is_list_like, pair)):
            raise C3GError(f"`graph` takes (cause, effect) pairs of column names, not {edge!r}.")
        known_columns(pair, data, "`graph`")
        cause, effect = map(str, pair)
        if cause not in causes.setdefault(effect, []):
            causes[effect].append(cause)
    if not causes:
        raise C3GError("`graph` has no edge. Pass (cause, effect) pairs.")
    try:
        return {name: causes[name] for name in TopologicalSorter(causes).static_order() if name in causes}
    except CycleError as error:
        raise C3GError(f"`graph` has a cycle: {' -> '.join(error.args[1])}. Remove an edge of it.") from None


def _equation(data: pd.DataFrame, effect: str, causes: Sequence[str]) -> str:
    sample, categories = _sample(data, effect, causes)
    rows = len(sample.effect)
    shuffled = np.random.default_rng(0).permutation(rows)
    held_out, training = sample.take(shuffled[: rows // 4]), sample.take(shuffled[rows // 4 :][:MOST_ROWS])
    splits = splines.choose_splits(training)
    errors = held_out.effect - splines.predict(splines.fit(splits, training), held_out)

    comment = f"% {write_name(effect)}: {_fit_in_words(errors, held_out.effect)}"
    if rows < len(data):
        comment += f" Rows left out for a missing number: {len(data) - rows:,}."
    spline = splines.fit(splits, sample)
    used = {split.cause for split in splits} | {basis.number for basis, factor in spline.items() if factor}
    if idle := [write_name(cause) for cause in causes if cause not in used]:
        comment += f" Not used: {', '.join(idle)}."

    regions = [_groups(cause, splits, sample.codes[cause], categories[cause]) for cause in categories]
    regions += [_intervals(cause, splits) for cause in sample.numbers]
    heads, bodies = [], []
    for piece in product(*regions):
        beyond = [split for region in piece for split in region.beyond]
        heads.append(f"{write_name(effect)} ~ {_right_side(spline, beyond, sample)}")
        bodies.append(", ".join(condition for region in piece for condition in region.conditions))
    width = max(map(len, heads))
    lines = [f"{h:<{width}} :- {body}." if body else f"{h}." for h, body in zip(heads, bodies, strict=True)]
    return "\n".join([comment, *lines])


def _sample(data: pd.DataFrame, effect: str, causes: Sequence[str]) -> tuple[Sample, dict[str, list[Any]]]:
    """The rows that have every number, and the categories that the codes stand for."""
    if not _is_number(data[effect]):
        raise C3GError(
            f"{effect!r} holds categories, and an equation gives a number. Remove the edges into it from "
            "`graph`, and write its effects as rules, or draft them with `suggest_rules`."
        )
    values = as_numbers(data[effect])
    numbers = {cause: as_numbers(data[cause]) for cause in causes if _is_number(data[cause])}
    complete = np.isnan([values, *numbers.values()]).sum(axis=0) == 0
    if complete.sum() < (needed := FEWEST_ROWS + 4 * len(causes)):
        raise C3GError(
            f"The equation of {effect!r} needs {needed} rows in which neither it nor a cause lacks a number, "
            f"and `data` has {complete.sum()}."
        )
    codes, categories = {}, {}
    for cause in causes:
        if cause not in numbers:
            codes[cause], categories[cause] = _coded(data[cause], complete)
    return Sample(numbers, codes, values).take(np.flatnonzero(complete)), categories


def _is_number(column: pd.Series) -> bool:
    """As an Explainer reads the column."""
    return describe(Evidence(str(column.name), column), "l1").categories is None


def _coded(column: pd.Series, counted: np.ndarray) -> tuple[np.ndarray, list[Any]]:
    """Only the commonest categories keep a code of their own."""
    codes, values = distinct(column)
    if odd := [value for value in values if not isinstance(value, str | int | float)]:
        raise C3GError(f"Column {column.name!r} has the value {odd[0]!r}. Make it numbers or text.")
    counts = np.bincount(codes[counted & (codes >= 0)], minlength=len(values))
    commonest = np.argsort(-counts, kind="stable")[:MOST_NAMED]
    named = [c for c in commonest if counts[c] >= splines.FEWEST_ROWS and not means_unknown(values[c])]
    return np.where(np.isin(codes, named), codes, splines.OTHER), values


def _fit_in_words(errors: np.ndarray, values: np.ndarray) -> str:
    squared = float(np.mean(errors**2))
    share = f"R2 {1 - squared / values.var():.2f}" if np.ptp(values) else "values all alike"
    return f"held-out {share}, root mean squared error {write_value(float(f'{squared**0.5:.3g}'))}."


def _groups(cause: str, splits: Sequence[Split], column: np.ndarray, values: list[Any]) -> Iterator[Region]:
    name, named = write_name(cause), splines.groups_of(splits, cause)
    groups = [split for split in splits if isinstance(split, Group) and split.cause == cause]

    def written(codes: Iterable[int]) -> list[str]:
        return sorted(write_value(values[code]) for code in codes)

    def among(codes: frozenset[int]) -> str:
        pool = "; ".join(written(codes))
        return f"{name} = ({pool})" if len(codes) > 1 else f"{name} = {pool}"

    for codes in named:
        yield Region([among(codes)], [group for group in groups if codes <= group.codes])
    rest = frozenset(np.unique(column).tolist()).difference(*named)
    if named and splines.OTHER not in rest:
        yield Region([among(rest)], [])
    else:
        yield Region([f"{name} != {value}" for codes in named for value in written(codes)], [])


def _intervals(cause: str, splits: Sequence[Split]) -> Iterator[Region]:
    name, knots = write_name(cause), splines.knots_of(splits, cause)
    if not knots:
        yield Region([], [])
        return
    ends = list(map(write_value, knots))
    inner = [f"{low} < {name} <= {high}" for low, high in pairwise(ends)]
    for place, condition in enumerate([f"{name} <= {ends[0]}", *inner, f"{name} > {ends[-1]}"]):
        yield Region([condition], [Hinge(cause, knot) for knot in knots[:place]])


def _right_side(spline: Spline, beyond: Sequence[Split], sample: Sample) -> str:
    factors: dict[str | None, float] = dict.fromkeys([None, *sample.numbers], 0.0)
    for basis, coefficient in spline.items():
        if basis.split is None or basis.split in beyond:
            factors[basis.number] += coefficient
            if isinstance(basis.split, Hinge):
                factors[None] -= coefficient * basis.split.knot
    text = ""
    for number, exact in factors.items():
        if factor := round(exact, splines.decimals(sample, number)):
            term = write_value(abs(factor))
            if number is not None:
                term = write_name(number) if term == "1" else f"{term} * {write_name(number)}"
            signs = (" + ", " - ") if text else ("", "-")
            text += signs[factor < 0] + term
    return text or "0"
