"""Checks an imported form against the model's own predictions, on the data and at its thresholds."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import pandas as pd

from c3g.errors import C3GError
from c3g.language.evaluate import Truth
from c3g.language.formulas import Compare, parts_of
from c3g.models.conversion.parsed import ParsedEstimator
from c3g.models.forms import OUTPUT_NOISE, Model, Scores
from c3g.models.layout import Layout
from c3g.models.pipelines.transforms import DerivedColumn, Opaque
from c3g.models.scoring import predictions, probabilities, scores

_ROWS = 128  # of each of three kinds


def _takes(sources: Iterable[DerivedColumn], value: object, takes_missing: bool) -> bool:
    try:
        seen = [source(np.array([value], object))[0] for source in sources]
    except ValueError:
        return False
    return takes_missing or not np.isnan(seen).any()


def check(model: Model, parsed: ParsedEstimator, layout: Layout, data: pd.DataFrame | None) -> None:
    """Raises Opaque unless the form agrees with the predictor."""
    readers: dict[str, list[DerivedColumn]] = {}
    for source in parsed.sources:
        readers.setdefault(source.feature, []).append(source)
    rows = _rows(model, readers, layout, data)
    blankable = [
        f for f, own in readers.items() if _takes(own, layout.blanks.get(f, np.nan), parsed.takes_missing)
    ]
    try:
        try:
            _compare(model, _with_gaps(rows, blankable, layout))
        except C3GError:  # some transformers refuse a missing value that they would not have touched
            gapped = [f for f in blankable if data is not None and f in data and data[f].hasnans]
            _compare(model, _with_gaps(rows, gapped, layout))
    except C3GError as error:
        raise Opaque(f"the import could not be checked. {error}") from error


def _rows(
    model: Model, readers: dict[str, list[DerivedColumn]], layout: Layout, data: pd.DataFrame | None
) -> dict[str, np.ndarray]:
    """Rows of the data; others with half their values moved to an edge; and rows of edge values alone."""
    assert isinstance(model.form, Scores)
    edges: dict[str, list[float]] = {}
    for split in model.form.splits:
        for test in parts_of(split) or (split,):
            if isinstance(test, Compare) and test.op == ">":
                edges.setdefault(test.feature, []).append(float(test.value))
    random = np.random.default_rng(0)
    sample = None if data is None or data.empty else data.iloc[random.integers(len(data), size=2 * _ROWS)]

    rows = {}
    for name in layout.columns:
        if name in model.categories:
            pool = np.array(model.categories[name] or [np.nan], object)
        elif name in edges:
            pool = np.concatenate([edges[name], np.nextafter(edges[name], np.inf)])
        elif name in model.form.slopes:
            pool = random.normal(size=_ROWS)
        else:
            pool = np.array([layout.examples[name]], object)
        rows[name] = random.choice(pool, 3 * _ROWS).astype(object)
        if sample is not None and name in sample:
            real = pd.Series(sample[name].to_numpy(object), dtype=object)
            keep = np.append(np.ones(_ROWS, bool), random.random(_ROWS) < 0.5) & real.notna().to_numpy()
            if name in model.categories:  # the data may hold values that the model refuses
                keep &= real.isin(pool).to_numpy()
            elif name in readers:
                real = pd.to_numeric(real, errors="coerce").astype(float)
                keep &= np.isfinite(real.to_numpy())
            rows[name][: 2 * _ROWS][keep] = real.to_numpy()[keep]
    return rows


def _with_gaps(rows: dict[str, np.ndarray], features: list[str], layout: Layout) -> dict[str, np.ndarray]:
    random = np.random.default_rng(1)
    gaps = {feature: random.random(3 * _ROWS) < 0.1 for feature in features}
    return rows | {f: np.where(gap, layout.blanks.get(f, np.nan), rows[f]) for f, gap in gaps.items()}


def _compare(model: Model, rows: dict[str, np.ndarray]) -> None:
    form = model.form
    assert isinstance(form, Scores)
    frame = pd.DataFrame(rows, dtype=object)
    scored = scores(form, Truth(len(frame), rows))
    ours, theirs = predictions(form, scored, model.regressor), model.predictor.predict(frame)
    if model.classes is None:
        slack = form.noise * (np.abs(ours) if form.link == "exp" else 1) + OUTPUT_NOISE * np.abs(ours)
        wrong = ~np.isclose(ours, theirs, rtol=0, atol=slack)
    else:
        top = np.sort(np.hstack([scored, np.zeros((len(frame), int(scored.shape[1] == 1)))]), axis=1)
        wrong = (np.array(model.classes, object)[ours] != theirs) & (top[:, -1] - top[:, -2] > 2 * form.noise)
        expected = probabilities(form, scored)
        if expected is not None and (given := model.predictor.probabilities(frame)) is not None:
            wrong |= np.abs(expected - given).max(axis=1) > form.noise + OUTPUT_NOISE
    if wrong.any():
        raise Opaque(
            f"the imported model differs from the real one on {wrong.sum()} of {len(frame)} test rows"
        )
