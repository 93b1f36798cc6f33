"""Linear splines by forward selection, as in MARS (Friedman, 1991), with few enough pieces to read.

They are continuous in every number. A jump between two pieces would be an effect that comes for free, and a
search for the cheapest answer would find it.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

MOST_PIECES = 9
FEWEST_ROWS = 10  # between two knots, and of a category that is named
LEAST_GAIN = 0.03  # a term must remove this share of the squared error that is left
LEAST_SHARE = 0.002  # and this share of the variance
PRECISION = 0.005  # a rounded coefficient may move the fit by this share of the effect's standard deviation
OTHER = -1  # the code of a category that is missing, or too rare to name


class Sample(NamedTuple):
    """The causes, by name, and the effect. No number is missing."""

    numbers: Mapping[str, np.ndarray]
    codes: Mapping[str, np.ndarray]
    effect: np.ndarray

    def take(self, rows: np.ndarray) -> Sample:
        numbers = {name: column[rows] for name, column in self.numbers.items()}
        return Sample(numbers, {name: column[rows] for name, column in self.codes.items()}, self.effect[rows])


class Hinge(NamedTuple):
    """The cause's slope changes at the knot."""

    cause: str
    knot: float


class Group(NamedTuple):
    """These categories have an offset of their own, and with `slopes`, their own slope in every number."""

    cause: str
    codes: frozenset[int]
    slopes: bool = False


Split: TypeAlias = Hinge | Group


class Basis(NamedTuple):
    """One column of the regression: `number`, or 1 where that is None, on the far side of `split`."""

    number: str | None = None
    split: Split | None = None

    def on(self, sample: Sample) -> np.ndarray:
        values = np.ones(len(sample.effect)) if self.number is None else sample.numbers[self.number]
        if isinstance(self.split, Hinge):
            return np.maximum(values - self.split.knot, 0)
        if isinstance(self.split, Group):
            return values * np.isin(sample.codes[self.split.cause], list(self.split.codes))
        return values


Spline: TypeAlias = dict[Basis, float]


def predict(spline: Spline, sample: Sample) -> np.ndarray:
    return np.sum([coefficient * basis.on(sample) for basis, coefficient in spline.items()], axis=0)


def choose_splits(sample: Sample) -> list[Split]:
    """Adds the best split while it pays, and moves the earlier knots after each."""
    splits: list[Split] = []
    rows, total = len(sample.effect), sample.effect.var()
    while True:
        error, size = _error(splits, sample), len(_bases(splits, sample))
        best, best_surplus = None, 0.0
        candidates: list[Split] = [*_hinges(splits, sample), *_groups(splits, sample)]
        for split in candidates:
            longer = [*splits, split]
            if count_pieces(longer) <= MOST_PIECES:
                # As in the BIC, with two more parameters for having chosen the split.
                chance = (len(_bases(longer, sample)) - size + 2) * math.log(rows) / rows
                needed = max(LEAST_GAIN * error, LEAST_SHARE * total) + chance * error
                if (surplus := error - _error(longer, sample) - needed) > best_surplus:
                    best, best_surplus = split, surplus
        if best is None or not total:
            return splits
        splits = _with_knots_moved([*splits, best], sample)


def fit(splits: Sequence[Split], sample: Sample) -> Spline:
    """Least squares, with the slopes rounded. The offsets are fitted last, and make up for the rounding."""
    exact = _least_squares(_bases(splits, sample), sample)
    slopes: Spline = {}
    for basis, coefficient in exact.items():
        if basis.number is not None:
            slopes[basis] = round(coefficient, decimals(sample, basis.number))
    rest = sample._replace(effect=sample.effect - predict({Basis(): 0.0, **slopes}, sample))
    return _least_squares([basis for basis in exact if basis not in slopes], rest) | slopes


def decimals(sample: Sample, number: str | None = None) -> int:
    """How many a slope in this number needs, or else an offset."""
    spread = 1.0 if number is None else sample.numbers[number].std()
    return _decimals(PRECISION * (sample.effect.std() or 1.0) / (spread or 1.0))


def knots_of(splits: Sequence[Split], cause: str) -> list[float]:
    return sorted(split.knot for split in splits if isinstance(split, Hinge) and split.cause == cause)


def groups_of(splits: Sequence[Split], cause: str) -> list[frozenset[int]]:
    """The named groups of a cause's categories. All its other categories make one more."""
    named = [split.codes for split in splits if isinstance(split, Group) and split.cause == cause]
    return [codes.difference(*named[place + 1 :]) for place, codes in enumerate(named)]


def count_pieces(splits: Sequence[Split]) -> int:
    causes = [split.cause for split in splits]
    return math.prod(1 + causes.count(cause) for cause in set(causes))


def _decimals(tolerance: float) -> int:
    return -math.floor(math.log10(tolerance))


def _bases(splits: Sequence[Split], sample: Sample) -> list[Basis]:
    bases = [Basis(), *map(Basis, sample.numbers)]
    for split in splits:
        bases.append(Basis(split.cause if isinstance(split, Hinge) else None, split))
        if isinstance(split, Group) and split.slopes:
            bases += [Basis(number, split) for number in sample.numbers]
    return bases


def _least_squares(bases: Sequence[Basis], sample: Sample) -> Spline:
    """The first basis is the constant. Causes that are collinear share their effect."""
    design = np.column_stack([basis.on(sample) for basis in bases])
    means = design.mean(axis=0)
    spreads = np.where(np.ptp(design, axis=0) > 0, design.std(axis=0), np.inf)
    standard, centred = (design - means) / spreads, sample.effect - sample.effect.mean()
    coefficients = np.linalg.lstsq(standard.T @ standard, standard.T @ centred, rcond=1e-10)[0] / spreads
    coefficients[0] = sample.effect.mean() - coefficients @ means
    return dict(zip(bases, coefficients.tolist(), strict=True))


def _residuals(splits: Sequence[Split], sample: Sample) -> np.ndarray:
    return sample.effect - predict(_least_squares(_bases(splits, sample), sample), sample)


def _error(splits: Sequence[Split], sample: Sample) -> float:
    return float(np.mean(_residuals(splits, sample) ** 2))


def _hinges(splits: Sequence[Split], sample: Sample) -> Iterator[Hinge]:
    """Knots at round numbers near the quantiles of the rows, and of the distinct values."""
    shares = np.linspace(0.05, 0.95, 19)
    for cause, column in sample.numbers.items():
        distinct = np.unique(column)
        if len(distinct) < 3:
            continue
        near = [*np.quantile(column, shares, method="lower"), *np.quantile(distinct, shares, method="lower")]
        digits = _decimals(np.ptp(np.quantile(distinct, [0.25, 0.75])) / 5)
        for knot in sorted({round(float(value), digits) for value in near}):
            knots = sorted([*knots_of(splits, cause), knot])
            counts = np.bincount(np.searchsorted(knots, column), minlength=len(knots) + 1)
            if knot > distinct[0] and counts.min() >= FEWEST_ROWS:
                yield Hinge(cause, knot)


def _groups(splits: Sequence[Split], sample: Sample) -> Iterator[Group]:
    """Ways to part one group in two: by its categories' mean residuals, or by taking one category out."""
    residuals = _residuals(splits, sample)
    for cause, column in sample.codes.items():
        named, seen = groups_of(splits, cause), frozenset(np.unique(column).tolist())
        for group in (seen.difference(*named), *named):
            means = {code: residuals[column == code].mean() for code in sorted(group)}
            ranked = sorted(means, key=means.__getitem__)
            halves = [ranked[:place] for place in range(1, len(ranked))]
            for half in dict.fromkeys(map(frozenset, [*halves, *([code] for code in ranked)])):
                codes = min(half, group - half, key=lambda side: (OTHER in side, len(side)))
                if codes and codes != group and OTHER not in codes:
                    yield Group(cause, codes)
                    if sample.numbers:
                        yield Group(cause, codes, slopes=True)


def _with_knots_moved(splits: list[Split], sample: Sample) -> list[Split]:
    for place, split in [*enumerate(splits)] * 2:
        if isinstance(split, Hinge):
            others = splits[:place] + splits[place + 1 :]
            hinges = [splits[place], *(each for each in _hinges(others, sample) if each.cause == split.cause)]
            errors = [_error([*others, hinge], sample) for hinge in hinges]
            splits[place] = hinges[int(np.argmin(errors))]
    return splits
