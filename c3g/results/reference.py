"""A cohort's changes, set against the rows of a reference class."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from c3g.causal.columns import as_numbers, distinct
from c3g.causal.feature import Feature
from c3g.causal.model import CausalModel
from c3g.causal.plausible import aligned, in_class
from c3g.errors import C3GError
from c3g.results.findings import Findings
from c3g.results.wording import Wording

MOST_ANSWERS = 60
MOST_CLASSES = 6


class Comparison(NamedTuple):
    """A line for each feature, in standard deviations of the reference class from its median."""

    names: list[str]
    before: np.ndarray  # a column for each answer shown
    after: np.ndarray
    changed: np.ndarray
    classes: list[Any]  # the reference class is last
    medians: np.ndarray  # a column for each class
    answers: int  # how many there were to show
    borrowed: bool  # whether some feature, marked "*", is constant in the class and takes all rows' deviation


def concordance(causal: CausalModel, moves: pd.DataFrame, X: pd.DataFrame, y: Any, label: Any) -> float:
    X, members = in_class(X, y, label)
    moves = directed(causal, moves)
    medians = {p: measured(causal.features[p], X)[members].median() for p in moves["position"].unique()}
    middle = moves["position"].map(medians).astype(float)
    toward = np.sign(moves["after"] - moves["before"]) == np.sign(middle - moves["before"])
    return float(toward[middle.notna()].mean())


def compare(
    findings: Findings, moves: pd.DataFrame, X: pd.DataFrame, y: Any, label: Any, top: int
) -> Comparison:
    """The `top` features that change most often, for answers spread evenly over the cohort."""
    X, members = in_class(X, y, label)
    codes, labels = distinct(aligned(y, X.index, "y"))
    own = labels.index(label)
    commonest = pd.Series(codes[~members & (codes >= 0)]).value_counts().index
    classes = [*commonest[: MOST_CLASSES - 1], own]

    moves = directed(findings.causal, moves)
    positions = moves["position"].value_counts().index[:top].tolist()
    # Answers that change the same feature stand together, in order of its old value.
    ranked = moves.assign(rank=pd.Index(positions).get_indexer(moves["position"])).query("rank >= 0")
    rows = ranked.sort_values(["rank", "before"])["row"].unique()
    shown = rows[np.linspace(0, len(rows) - 1, min(len(rows), MOST_ANSWERS)).round().astype(int)]

    names, scaled, borrowed = [], np.empty((len(positions), 2 * len(shown) + len(classes))), False
    for line, position in enumerate(positions):
        feature = findings.causal.features[position]
        values = measured(feature, X)
        medians = [values[codes == code].median() for code in classes]
        varies = values[members].nunique() > 1
        spread = (values[members] if varies else values).std()
        cells = np.concatenate([findings.before[shown, position], findings.after[shown, position], medians])
        scaled[line] = (np.where(feature.blank(cells), np.nan, cells) - medians[-1]) / (spread or np.nan)
        names.append(Wording.of(findings.causal).name(feature.name) + ("" if varies else " *"))
        borrowed |= not varies
    before, after, middles = np.split(scaled, [len(shown), 2 * len(shown)], axis=1)
    changed = (before != after) & ~np.isnan(after)
    return Comparison(
        names, before, after, changed, [labels[c] for c in classes], middles, len(rows), borrowed
    )


def directed(causal: CausalModel, moves: pd.DataFrame) -> pd.DataFrame:
    """The changes that go up or down: of columns with an order, from a value that was known."""
    limits = np.array([-np.inf if f.unordered or f.is_lever else f.levels or np.inf for f in causal.features])
    return moves[(moves["before"] < limits[moves["position"]]) & (moves["before"] != moves["after"])]


def measured(feature: Feature, X: pd.DataFrame) -> pd.Series:
    """The column as numbers or ranks."""
    if feature.name not in X.columns:
        raise C3GError(f"`X` lacks the column {feature.name!r}, which the answers change.")
    if feature.categories is None:
        return pd.Series(as_numbers(X[feature.name]))
    codes, values = distinct(X[feature.name])
    ranks = np.array([*(feature.codes.get(value, np.nan) for value in values), np.nan])[codes]
    return pd.Series(ranks).mask(feature.blank(ranks))
