"""Finds what nearly always holds among some features, and writes it as effects and constraints to vet."""

from __future__ import annotations

import math
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import numpy as np
import pandas as pd

from c3g.causal.frames import Frame, to_pandas
from c3g.errors import C3GError, did_you_mean
from c3g.files import write_new
from c3g.language.rules import Rules
from c3g.language.unknown import means_unknown
from c3g.language.values import write_name, write_value
from c3g.learn.fold import DefaultRule, Learner, require_shares
from c3g.learn.literals import SlottedFrame
from c3g.learn.numbers import FEW_NUMBERS, special_codes
from c3g.models.rules.text import write_literal

MAX_CONDITIONS = 3
MISSES_KEPT = 0.2  # a rule may be wrong at most this share as often as its conclusion alone
CHANCE = 1e-6  # small, because the learner picks each rule as the best of very many
HEADER = """\
% Suggested from {rows:,} rows. Data shows what goes together, not what causes what: vet every rule.
% Declare what cannot change as immutable: an effect on it then works as a constraint.
% Support is the share of rows that meet a rule's conditions. Precision is the share of those that obey it."""


@dataclass(frozen=True)
class Candidate:
    feature: str
    effect: str
    constraint: str
    causes: frozenset[str]
    conditions: int
    support: float
    precision: float


def suggest_rules(
    data: Frame,
    features: Sequence[str],
    *,
    immutable: Collection[str] = (),
    min_support: float = 0.01,
    min_precision: float = 0.98,
    path: str | os.PathLike[str] | None = None,
) -> Rules:
    """Candidate rules among `features`, each with its support and precision in a comment.

    A rule is an effect, unless it concludes on an `immutable` feature or would close a cycle with simpler
    rules: then it is a constraint. With `path`, the text is also written to that new file.
    """
    require_shares(min_support=min_support, min_precision=min_precision)
    data = to_pandas(data, "data")
    features, immutable = (
        known_columns(features, data, "features"),
        known_columns(immutable, data, "immutable"),
    )
    if len(features) < 2:
        raise C3GError(f"A rule relates features, so features needs two or more, not {features}.")
    candidates = [
        candidate
        for feature in features
        for candidate in _candidates(data[features], feature, min_support, min_precision)
    ]
    candidates.sort(key=lambda candidate: (candidate.conditions, -candidate.support, candidate.effect))
    effects, constraints = _orient(candidates, immutable)
    blocks = [
        HEADER.format(rows=len(data)),
        "\n".join(f"immutable({write_name(name)})." for name in immutable),
        "\n".join(filter(None, (_special(data[name], name) for name in features))),
    ]
    blocks.append("\n".join(_with_figures(each.effect, each) for each in effects))
    blocks.append("\n".join(_with_figures(each.constraint, each) for each in constraints))
    if not candidates:
        blocks.append("% No rule reaches min_support and min_precision.")
    text = "\n\n".join(filter(None, blocks)) + "\n"
    rules = Rules.parse(text, "<suggested>" if path is None else Path(path).name)
    if path is not None:
        write_new(path, text)
    return rules


def known_columns(names: Iterable[str], data: pd.DataFrame, argument: str) -> list[str]:
    if not isinstance(data, pd.DataFrame) or data.empty:
        raise C3GError("data must be a DataFrame with at least one row.")
    names = [names] if isinstance(names, str) else list(dict.fromkeys(names))
    for name in names:
        if name not in data.columns:
            raise C3GError(f"{argument} names {name!r}, which data lacks.{did_you_mean(name, data.columns)}")
        if not isinstance(name, str) or data[name].ndim != 1:
            raise C3GError(f"Give the column {name!r} of data a name of its own, as text.")
    return names


def _codes(column: pd.Series) -> tuple[float, ...]:
    if not pd.api.types.is_any_real_numeric_dtype(column.dtype):
        return ()
    return special_codes(column.to_numpy(dtype=float, na_value=np.nan))


def _special(column: pd.Series, name: str) -> str:
    codes = ", ".join(map(write_value, _codes(column)))
    return codes and f"special({write_name(name)}, ({codes}))."


def _candidates(
    data: pd.DataFrame, feature: str, min_support: float, min_precision: float
) -> Iterator[Candidate]:
    known = data[data[feature].notna()]
    if known.empty:
        return
    table = SlottedFrame(known.drop(columns=feature))
    rows, least = np.arange(len(known)), min_support * len(data)
    # `!=` also holds for a missing value, which says nothing against the rule.
    is_present = [f"not missing({write_name(feature)})"] if len(known) < len(data) else []
    name = write_name(feature)
    for value, holds in _conclusions(known[[feature]], least):
        precision = max(min_precision, 1 - MISSES_KEPT * (1 - holds.mean()))
        learner = Learner(table, ratio=1 / precision - 1, least=least * precision)
        for rule in learner.rule_set(rows[holds], rows[~holds]):
            obeys = holds[learner.covers(DefaultRule(rule.literals), rows)]
            if len(rule.literals) > MAX_CONDITIONS or len(obeys) < least or obeys.mean() < precision:
                continue
            if _chance(len(obeys), obeys.mean(), holds.mean()) > CHANCE:
                continue
            body = [write_literal(table.formula(literal)) for literal in rule.literals]
            yield Candidate(
                feature,
                effect=f"{name} = {value} :- {', '.join(body)}.",
                constraint=f":- {', '.join([*body, f'{name} != {value}', *is_present])}.",
                causes=frozenset(table.names[table.column[literal.slot]] for literal in rule.literals),
                conditions=len(body),
                support=len(obeys) / len(data),
                precision=float(obeys.mean()),
            )


def _chance(size: int, precision: float, base_rate: float) -> float:
    """Chernoff's bound on the probability that `size` rows, drawn at random, reach this precision."""
    shares = ((precision, base_rate), (1 - precision, 1 - base_rate))
    return math.exp(-size * sum(seen * math.log(seen / expected) for seen, expected in shares if seen))


def _conclusions(column: pd.DataFrame, least: float) -> Iterator[tuple[str, np.ndarray]]:
    """Each common value of a column, as a rule writes it, and the rows that have it.

    Marks for a missing value go together too, but that is how the data was recorded, and no rule.
    """
    table, codes = SlottedFrame(column), _codes(column.iloc[:, 0])
    if table.is_number.sum() <= FEW_NUMBERS:
        slots = table.slots[:, 0]
        for slot in np.flatnonzero(np.bincount(slots) >= max(least, 2)):
            value = table.values[slot]
            if table.can_be_stated[slot] and value not in codes and not means_unknown(value):
                yield write_value(value), slots == slot


def _orient(
    candidates: list[Candidate], immutable: Collection[str]
) -> tuple[list[Candidate], list[Candidate]]:
    """Effects and constraints. Earlier candidates fix which way the effects run."""
    causes: dict[str, frozenset[str]] = {}
    effects, constraints = [], []
    for candidate in candidates:
        grown = causes | {candidate.feature: candidate.causes | causes.get(candidate.feature, frozenset())}
        if candidate.feature in immutable or _has_cycle(grown):
            constraints.append(candidate)
        else:
            causes = grown
            effects.append(candidate)
    return effects, constraints


def _has_cycle(causes: dict[str, frozenset[str]]) -> bool:
    try:
        TopologicalSorter(causes).prepare()
    except CycleError:
        return True
    return False


def _with_figures(rule: str, candidate: Candidate) -> str:
    return f"{rule}  % support {candidate.support:.2%}, precision {candidate.precision:.2%}"
