"""Checks an imported form against the model's own predictions, on the data and at its thresholds."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from c3g.causal.dtypes import FLOAT64, OBJECT, frame_of, in_dtype, numpy_dtype
from c3g.errors import C3GError
from c3g.language.evaluate import Truth
from c3g.language.formulas import Compare, parts_of
from c3g.models.conversion.parsed import ParsedEstimator
from c3g.models.forms import OUTPUT_NOISE, Model, Scores
from c3g.models.layout import Layout
from c3g.models.pipelines.transforms import DerivedColumn, Opaque, is_nan
from c3g.models.rounding_error import ValueRange
from c3g.models.scoring import nearly_tied, predictions, probabilities, scores, spread

ROWS = 128  # of each of three kinds
FRACTION = 0.37  # by which integers are moved, clear of the halves where trees split them
_Columns = dict[str, np.ndarray]  # floats for a number, and objects for anything else


def check_import(model: Model, parsed: ParsedEstimator, layout: Layout, data: pd.DataFrame | None) -> None:
    """Raises Opaque unless the form agrees with the model, on frames of the model's `types`."""
    readers: dict[str, list[DerivedColumn]] = {}
    for column in parsed.columns:
        readers.setdefault(column.feature, []).append(column)
    rows = _test_rows(model, layout, data)
    whole = _in_whole_numbers(rows, model)
    truths = {name for name in whole if model.types.dtypes[name].kind == "b"}
    rows |= {name: values if name in truths else values + FRACTION for name, values in whole.items()}
    rows, whole = (_in_domain(each, readers, model, parsed.takes_missing) for each in (rows, whole))
    try:
        if whole:
            _compare(model, rows | whole)
        # Gaps and fractions widen an integer column, as an answer may.
        may_lack = [
            name
            for name, own in readers.items()
            if name not in truths and _takes(own, _blank(model, name), parsed.takes_missing)
        ]
        try:
            _compare(model, _with_gaps(rows, may_lack, model))
        except C3GError:  # some transformers refuse a missing value that they would not have touched
            may_lack = [name for name in may_lack if data is not None and name in data and data[name].hasnans]
            _compare(model, _with_gaps(rows, may_lack, model))
        # Some encoders take None for NaN only where the column holds something else too.
        if unusual := [name for name in may_lack if not is_nan(_blank(model, name))]:
            _compare(model, _with_gaps(rows, unusual, model, share=1))
    except C3GError as error:
        raise Opaque(f"the import could not be checked. {error}") from error


def _in_domain(
    rows: _Columns, readers: Mapping[str, list[DerivedColumn]], model: Model, takes_missing: bool
) -> _Columns:
    """The rows with another number in place of each that the model would refuse, as under a logarithm."""
    taken = dict(rows)
    for name in (rows.keys() & readers.keys()) - model.categories.keys():
        if rows[name].dtype != object:
            refused = np.any([column.refuses(rows[name], takes_missing) for column in readers[name]], axis=0)
            taken[name] = np.where(refused, rows[name][refused.argmin()], rows[name])
    return taken


def _blank(model: Model, name: str) -> object:
    return model.types.blank(name) if name in model.categories else np.nan


def _takes(columns: Iterable[DerivedColumn], value: object, takes_missing: bool) -> bool:
    try:
        seen = [column(np.array([value], object))[0] for column in columns]
    except ValueError:
        return False
    return takes_missing or not np.isnan(seen).any()


def _test_rows(model: Model, layout: Layout, data: pd.DataFrame | None) -> _Columns:
    """Rows of the data; others with half their values moved to an edge; and rows of edge values alone."""
    assert isinstance(model.form, Scores)
    edges: dict[str, list[float]] = {}
    for split in model.form.splits:
        for test in parts_of(split) or (split,):
            if isinstance(test, Compare) and test.op == ">":
                edges.setdefault(test.feature, []).append(float(test.value))
    random = np.random.default_rng(0)
    sample = None if data is None or data.empty else data.iloc[random.integers(len(data), size=2 * ROWS)]

    rows = {}
    for name in layout.columns:
        is_number = name in layout.numbers
        if name in model.categories:
            pool = np.array(model.categories[name] or [np.nan], object)
        elif name in edges:
            pool = np.concatenate([edges[name], np.nextafter(edges[name], np.inf)])
        elif name in model.form.slopes:
            pool = random.normal(size=ROWS)
        else:
            pool = np.ones(1) if is_number else np.array([layout.examples[name]], object)
        rows[name] = random.choice(pool, 3 * ROWS)
        if sample is not None and name in sample:
            real = pd.Series(sample[name].to_numpy(object), dtype=object)
            keep = np.append(np.ones(ROWS, bool), random.random(ROWS) < 0.5) & real.notna().to_numpy()
            if name in model.categories:  # the data may hold values that the model refuses
                keep &= real.isin(pool).to_numpy()
            elif pool.dtype != object:
                real = pd.to_numeric(real, errors="coerce").astype(float)
                keep &= np.isfinite(real.to_numpy())
            rows[name][: 2 * ROWS][keep] = real.to_numpy()[keep]
    return rows


def _in_whole_numbers(rows: _Columns, model: Model) -> _Columns:
    """The columns of integers and booleans, with the nearest values that their dtypes hold."""
    whole, upward = {}, np.arange(3 * ROWS) % 2 == 0
    for name, values in rows.items():
        dtype = numpy_dtype(model.types.dtypes.get(name, OBJECT))
        if dtype.kind in "biu" and values.dtype != object:
            low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
            whole[name] = np.clip(np.where(upward, np.ceil(values), np.floor(values)), low, high)
    return whole


def _with_gaps(rows: _Columns, names: list[str], model: Model, share: float = 0.1) -> _Columns:
    random = np.random.default_rng(1)
    gapped = {name: rows[name].copy() for name in names}
    for name, values in gapped.items():
        values[random.random(len(values)) < share] = _blank(model, name)
    return rows | gapped


def _as_frame(model: Model, rows: _Columns) -> pd.DataFrame:
    columns = {}
    for name, values in rows.items():
        dtype = model.types.dtypes.get(name)
        if values.dtype != object and (dtype is None or dtype.kind not in "biuf"):
            dtype = FLOAT64
        columns[name] = in_dtype(values, dtype, model.widens_to.get(name))
    return frame_of(columns, pd.Index(list(rows)), 3 * ROWS)


class _CodedTruth(Truth):
    """Finds each category's rows at once, since a form may test for thousands of them."""

    def __init__(self, rows: Mapping[str, np.ndarray]) -> None:
        super().__init__(3 * ROWS, rows)
        self._codes: dict[str, tuple[np.ndarray, dict[object, int]]] = {}
        for name, values in rows.items():
            if values.dtype == object:
                codes, distinct = pd.factorize(values)
                self._codes[name] = codes, {value: code for code, value in enumerate(distinct)}

    def _compare(self, test: Compare) -> np.ndarray:
        if test.op != "=" or test.feature not in self._codes:
            return super()._compare(test)
        codes, code_of = self._codes[test.feature]
        return codes == code_of.get(test.value, -2)


def _compare(model: Model, rows: _Columns) -> None:
    assert isinstance(model.form, Scores)
    frame = _as_frame(model, rows)
    form = model.form
    scored, noise = scores(form, _CodedTruth(rows)), form.noise
    if form.rounding is not None:
        spans = {name: ValueRange(*np.nanquantile(rows[name], [0, 0.5, 1])) for name in form.slopes}
        noise += 2 * form.rounding.within(spans)
    ours, theirs = predictions(form, scored, model.regressor), model.predictor.predict(frame)
    if model.classes is None:
        slack = noise * (np.abs(ours) if form.link == "exp" else 1) + OUTPUT_NOISE * np.abs(ours)
        if form.curve is not None:
            slack += form.curve.spread(scored[:, 0], noise)
        wrong = ~np.isclose(ours, theirs, rtol=0, atol=slack)
    else:
        wrong = (np.array(model.classes, object)[ours] != theirs) & ~nearly_tied(form, scored, noise)
        expected = probabilities(form, scored)
        if expected is not None and (given := model.predictor.probabilities(frame)) is not None:
            wrong |= np.abs(expected - given).max(axis=1) > spread(form, scored, noise) + OUTPUT_NOISE
    if wrong.any():
        raise Opaque(
            f"the imported model differs from the real one on {wrong.sum()} of {len(frame)} test rows"
        )
