"""Rewrites a linear model as slopes on raw numbers, and a chain of splits for each other column."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from c3g.causal.dtypes import FLOAT32, FLOAT64
from c3g.models.bisection import ends
from c3g.models.conversion.parsed import EPSILON, ParsedEstimator
from c3g.models.conversion.splits import RawColumns, Split
from c3g.models.forms import Scores, Tree
from c3g.models.pipelines.monotone import Monotone
from c3g.models.pipelines.transforms import Arithmetic, DerivedColumn, Fill, Opaque, Round
from c3g.models.rounding_error import Line, RoundingError, roundoff

_Terms = list[tuple[DerivedColumn, np.ndarray]]  # the columns of one feature, each with its coefficients
_Cases = list[tuple[Split, np.ndarray]]  # the first split that holds says what is added
_NO_LIMITS = -np.inf, np.inf
_REACH = 1e6  # the bound on float64 noise covers values up to this, or up to 100 times the data's largest


class _Scaling(NamedTuple):
    """A column as `slope * raw + offset`, and the errors that its steps in short floats bring into that."""

    slope: float
    offset: float
    errors: list[tuple[float, float]]  # each is at most the size of `raw * first + second`
    limits: tuple[float, float]  # to which the raw value is clipped first


def linear_scores(
    parsed: ParsedEstimator, raw: RawColumns, largest: Mapping[str, float], in_float32: bool
) -> Scores:
    """`in_float32` says that the model multiplies and adds in float32."""
    assert parsed.coefficients is not None
    terms: dict[str, _Terms] = {}
    for column, weights in zip(parsed.columns, parsed.coefficients, strict=True):
        if weights.any():
            terms.setdefault(column.feature, []).append((column, weights))

    intercept, constant = parsed.intercept.copy(), np.abs(parsed.intercept)
    slopes: dict[str, np.ndarray] = {}
    limits: dict[str, tuple[float, float]] = {}
    lines: list[tuple[str, _Scaling, float]] = []  # with the size of the greatest coefficient
    splits: list[Split] = []
    trees, summands = [], 1
    for feature, own in terms.items():
        if feature in raw.categories:
            added, sizes, count = _by_level(own, raw)
            cases, rest = _category_cases(feature, added, raw)
        else:
            cases, rest, sizes = _number_cases(feature, own, raw)
            count = len(own)
            for column, weights in own:
                if not column.is_stepwise:
                    line = _scaling(column)
                    if limits.setdefault(feature, line.limits) != line.limits:
                        raise Opaque(f"it reads column {feature!r} clipped in two ways")
                    slopes[feature] = slopes.get(feature, 0) + weights * line.slope
                    lines.append((feature, line, float(np.abs(weights).max())))
        constant, summands = constant + sizes, summands + count
        if cases:
            trees.append(chain(len(splits), [value for _, value in cases], rest))
            splits += [split for split, _ in cases]
        else:
            intercept += rest

    magnitude = float(constant.max())
    for feature, line, weight in lines:
        magnitude += weight * (
            abs(line.slope) * max(_REACH, 100 * largest.get(feature, 0)) + abs(line.offset)
        )
    noise = magnitude * EPSILON * (len(parsed.columns) + 8)
    rounding = _rounding_error(lines, float(constant.max()), summands, in_float32)
    formulas = tuple(split.formula() for split in splits)
    limits = {feature: ends for feature, ends in limits.items() if ends != _NO_LIMITS}
    return Scores(
        intercept, formulas, tuple(trees), slopes, parsed.link, noise, rounding=rounding, limits=limits
    )


def with_trees(linear: Scores, trees: Scores) -> Scores:
    """The sum of a linear model and of trees that have no intercept of their own."""
    positions = {split: position for position, split in enumerate(linear.splits)}
    moved = np.array([*(positions.setdefault(split, len(positions)) for split in trees.splits), -1])
    added = tuple(replace(tree, split=moved[tree.split]) for tree in trees.trees)
    noise = linear.noise + trees.noise
    return replace(linear, splits=tuple(positions), trees=linear.trees + added, noise=noise)


def _rounding_error(
    lines: list[tuple[str, _Scaling, float]], constant: float, summands: int, in_float32: bool
) -> RoundingError | None:
    errors = [
        Line(feature, weight * slope, weight * offset)
        for feature, line, weight in lines
        for slope, offset in line.errors
    ]
    if not in_float32:
        return RoundingError(tuple(errors)) if errors else None
    terms = [Line(feature, weight * line.slope, weight * line.offset) for feature, line, weight in lines]
    unit = roundoff(FLOAT32)
    errors += [Line(feature, unit * slope, unit * offset) for feature, slope, offset in terms]
    return RoundingError(tuple(errors), tuple(terms), constant, summands + 1)


def _by_level(terms: _Terms, raw: RawColumns) -> tuple[np.ndarray, np.ndarray, int]:
    """What a category column adds at each level; the most that its terms' sizes add up to; and how many."""
    levels = len(raw.categories[terms[0][0].feature]) + 2
    added, sizes = np.zeros((2, levels, len(terms[0][1])))
    counts = np.zeros(levels, int)
    for column, weights in terms:
        seen = raw.at_levels(column)
        places = np.flatnonzero(np.abs(seen) > 0)  # neither 0 nor NaN
        products = np.outer(seen[places], weights)
        added[places] += products
        sizes[places] += np.abs(products)
        counts[places] += 1
    return added, sizes.max(axis=0), int(counts.max())


def _category_cases(feature: str, added: np.ndarray, raw: RawColumns) -> tuple[_Cases, np.ndarray]:
    """An unseen category, which is the last level, gets what is left."""
    splits = [
        *(Split(feature, values=(value,)) for value in raw.categories[feature]),
        Split(feature, missing=True),
    ]
    differs = np.flatnonzero((added != added[-1]).any(axis=1))
    return [(splits[level], added[level]) for level in differs], added[-1]


def _number_cases(feature: str, terms: _Terms, raw: RawColumns) -> tuple[_Cases, np.ndarray, np.ndarray]:
    """What the column adds beside its slope, in each bin and when missing; and those terms' size."""
    cuts = np.unique(np.concatenate([raw.pieces(column) for column, _ in terms]))
    probes = np.append(ends(cuts)[1], np.nan)
    added, sizes = np.zeros((2, len(probes), len(terms[0][1])))
    for column, weights in terms:
        seen = column.leniently(probes)
        constants = seen.copy()
        if not column.is_stepwise:
            seen[:-1], constants[:-1] = _scaling(column).offset, 0
        added += np.outer(np.where(np.isnan(seen), seen[0], seen), weights)
        sizes += np.abs(np.outer(np.nan_to_num(constants), weights))
    cases = [(Split(feature, missing=True), added[-1])] if (added[-1] != added[0]).any() else []
    for i in reversed(range(len(cuts))):
        if (added[i + 1] != added[i]).any():
            cases.append((Split(feature, float(cuts[i])), added[i + 1]))
    return cases, added[0], sizes.max(axis=0)


def _scaling(column: DerivedColumn) -> _Scaling:
    slope, offset = 1.0, 0.0
    low, high = _NO_LIMITS
    errors: list[tuple[float, float]] = []
    for step in column.steps:
        if isinstance(step, Monotone):
            raise Opaque(f"c3g can read its {step.name} before trees, but not before a linear model")
        if isinstance(step, Fill) and step.breaks():
            raise Opaque(f"an imputer replaces {step.marker} in column {column.feature!r}")
        if isinstance(step, Arithmetic):
            apply, operand = step.operation, float(step.operand)
            if apply in (np.minimum, np.maximum):
                if not slope:
                    raise Opaque(f"column {column.feature!r} is multiplied by 0 and then clipped")
                limit, caps = (operand - offset) / slope, (apply is np.minimum) == (slope > 0)
                low, high = (min(end, limit) if caps else max(end, limit) for end in (low, high))
                continue
            offset = float(apply(offset, operand))
            if apply in (np.multiply, np.divide):
                slope = float(apply(slope, operand))
                errors = [(apply(first, operand), apply(second, operand)) for first, second in errors]
        if isinstance(step, Arithmetic | Round) and step.dtype != FLOAT64:
            errors.append((roundoff(step.dtype) * slope, roundoff(step.dtype) * offset))
    return _Scaling(slope, offset, errors, (low, high))


def chain(first_split: int, values: list[np.ndarray], rest: np.ndarray) -> Tree:
    """Even nodes try the splits in order; the odd node after each is its leaf."""
    size = 2 * len(values) + 1
    split, yes, no = np.full((3, size), -1)
    inner = np.arange(0, size - 1, 2)
    split[inner], yes[inner], no[inner] = first_split + inner // 2, inner + 1, inner + 2
    value = np.zeros((size, len(rest)))
    value[inner + 1], value[-1] = values, rest
    return Tree(split, yes, no, value)
