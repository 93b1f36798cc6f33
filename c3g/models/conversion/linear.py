"""Rewrites a linear model as slopes on raw numbers, and a chain of splits for each other column."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from c3g.models.conversion.parsed import EPSILON, ParsedEstimator
from c3g.models.conversion.splits import RawColumns, Split
from c3g.models.conversion.thresholds import ends
from c3g.models.forms import Scores, Tree
from c3g.models.pipelines.transforms import Arithmetic, DerivedColumn, Fill, Opaque

_Terms = list[tuple[DerivedColumn, np.ndarray]]
_Links = list[tuple[Split, np.ndarray]]
_REACH = 1e6  # the noise bound covers values up to this, or up to 100 times the data's largest


def linear_scores(parsed: ParsedEstimator, raw: RawColumns, largest: Mapping[str, float]) -> Scores:
    assert parsed.coefficients is not None
    terms: dict[str, _Terms] = {}
    for source, weights in zip(parsed.sources, parsed.coefficients, strict=True):
        if weights.any():
            terms.setdefault(source.feature, []).append((source, weights))

    intercept, magnitude = parsed.intercept.copy(), np.abs(parsed.intercept)
    slopes: dict[str, np.ndarray] = {}
    splits: list[Split] = []
    trees = []
    for feature, own in terms.items():
        if feature in raw.categories:
            links, rest = _category_links(feature, own, raw)
        else:
            links, rest = _number_links(feature, own, raw)
            slope = [weights * _slope(source) for source, weights in own if not source.is_stepwise]
            if slope:
                slopes[feature] = np.sum(slope, axis=0)
                magnitude += np.abs(slope).sum(axis=0) * max(_REACH, 100 * largest.get(feature, 0))
        magnitude += np.abs([rest, *(value for _, value in links)]).max(axis=0)
        if links:
            trees.append(chain(len(splits), [value for _, value in links], rest))
            splits += [split for split, _ in links]
        else:
            intercept += rest
    noise = float(magnitude.max()) * EPSILON * (len(parsed.sources) + 8)
    formulas = tuple(split.formula() for split in splits)
    return Scores(intercept, formulas, tuple(trees), slopes, parsed.link, noise)


def _category_links(feature: str, terms: _Terms, raw: RawColumns) -> tuple[_Links, np.ndarray]:
    levels = raw.levels(feature)
    added = np.sum([np.outer(np.nan_to_num(s.leniently(levels)), weights) for s, weights in terms], axis=0)
    splits = [*(Split(feature, values=(value,)) for value in levels[:-2]), Split(feature, missing=True)]
    return [link for link in zip(splits, added, strict=False) if (link[1] != added[-1]).any()], added[-1]


def _number_links(feature: str, terms: _Terms, raw: RawColumns) -> tuple[_Links, np.ndarray]:
    """What the column adds beside its slope: in each bin, and when it is missing."""
    cuts = np.unique(np.concatenate([raw.pieces(source) for source, _ in terms]))
    probes = np.append(ends(cuts)[1], np.nan)
    added = np.zeros((len(probes), len(terms[0][1])))
    for source, weights in terms:
        seen = source.leniently(probes if source.is_stepwise else np.where(np.isnan(probes), np.nan, 0.0))
        added += np.outer(np.where(np.isnan(seen), seen[0], seen), weights)
    links = [(Split(feature, missing=True), added[-1])] if (added[-1] != added[0]).any() else []
    for i in reversed(range(len(cuts))):
        if (added[i + 1] != added[i]).any():
            links.append((Split(feature, float(cuts[i])), added[i + 1]))
    return links, added[0]


def _slope(source: DerivedColumn) -> float:
    slope = 1.0
    for step in source.steps:
        if isinstance(step, Arithmetic) and step.operation in (np.multiply, np.divide):
            slope = step.operation(slope, step.operand)
        elif isinstance(step, Arithmetic) and step.operation in (np.minimum, np.maximum):
            raise Opaque(f"a scaler clips column {source.feature!r}, so the model is not linear in it")
        elif isinstance(step, Fill) and step.breaks():
            raise Opaque(f"an imputer replaces {step.marker} in column {source.feature!r}")
    return slope


def chain(first_split: int, values: list[np.ndarray], rest: np.ndarray) -> Tree:
    """Even nodes try the splits in order; the odd node after each is its leaf."""
    size = 2 * len(values) + 1
    split, yes, no = np.full((3, size), -1)
    inner = np.arange(0, size - 1, 2)
    split[inner], yes[inner], no[inner] = first_split + inner // 2, inner + 1, inner + 2
    value = np.zeros((size, len(rest)))
    value[inner + 1], value[-1] = values, rest
    return Tree(split, yes, no, value)
