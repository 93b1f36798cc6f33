"""Short texts that stand for a model or for rules, and are the same in every process."""

from __future__ import annotations

import re
from hashlib import sha256
from typing import Any

import numpy as np
import pandas as pd

from c3g.language.formulas import Compare, Formula, Missing, parts_of
from c3g.models.forms import DecisionList, Model, Scores
from c3g.models.rules.model import RuleModel

LENGTH = 16  # hexadecimal digits
TOKEN = re.compile(r"""("(?:[^"\\\n]|\\.)*"|'[^'\n]*'|`[^`\n]*`|\w+)|%\*[\s\S]*?\*%|%[^\n]*|(\S)""")
CURVE_POINTS = np.sinh(np.linspace(-6, 6, 201)) / 10
DIGITS = 5  # of a black box's numbers. Its last ones may depend on the machine


def digest(*parts: Any) -> str:
    """Of arrays, and of anything whose `repr` is its value."""
    hashed = sha256()
    for part in parts:
        hashed.update(part.tobytes() if isinstance(part, np.ndarray) else ascii(part).encode())
    return hashed.hexdigest()[:LENGTH]


def of_text(rules: str) -> str:
    """Comments and spacing do not count."""
    return digest([word or sign for word, sign in TOKEN.findall(rules) if word or sign])


def of_structure(model: Model, written: RuleModel | None) -> str:
    """Of a model that is read exactly: its rules, or its splits and weights."""
    form = model.form
    if isinstance(form, DecisionList):
        return of_text(str(written or RuleModel.from_decisions(form)))
    assert isinstance(form, Scores)
    splits = np.array([*(int(digest(_tests(split)), 16) for split in form.splits), 0], "<u8")
    parts: list[Any] = [list(map(str, model.classes or ())), form.link, _single(form.intercept)]
    for name in sorted(form.slopes):
        parts += [name, _single(form.slopes[name]), *_single(np.array(form.limits.get(name, ()))).tolist()]
    for tree in form.trees:
        inner = tree.split >= 0
        children = np.array([tree.yes[inner], tree.no[inner]], "<i8")
        parts += [splits[tree.split], children, _single(tree.value[~inner])]
    if form.curve:
        parts.append(_single(form.curve(CURVE_POINTS)))
    if form.mean:
        parts += [_single(curve(CURVE_POINTS)) for curve in form.mean.curves]
        parts.append(_single(np.array([form.mean.threshold])))
    if form.ties_to_second:
        parts.append("ties to the second class")
    return digest(*parts)


def of_outputs(model: Model, rows: pd.DataFrame) -> str:
    """Of a black box: what it says of these rows. A change that none of them feels goes unnoticed."""
    outcomes, chances = model.predictor.predict(rows), model.predictor.probabilities(rows)
    parts = [_averages(outcomes) if outcomes.dtype.kind == "f" else list(map(str, outcomes.tolist()))]
    return digest(*parts, None if chances is None else _averages(chances))


def _tests(split: Formula) -> list[str]:
    tests = [test for test in parts_of(split) or (split,) if isinstance(test, Compare | Missing)]
    return sorted(f"{t.feature} {t.op} {t.value}" if isinstance(t, Compare) else t.feature for t in tests)


def _single(numbers: np.ndarray) -> np.ndarray:
    """Without the last digits, which may depend on the machine that read the model, and without -0."""
    with np.errstate(over="ignore"):
        return np.asarray(numbers + 0.0, "<f4")


def _averages(numbers: np.ndarray) -> list[str]:
    """A few numbers are far less likely than many to be rounded differently on another machine."""
    weights = np.arange(1, numbers.size + 1) * np.sqrt([[2], [3]]) % 1
    return [f"{average:.{DIGITS}g}" for average in weights @ numbers.astype(float).ravel() / numbers.size]
