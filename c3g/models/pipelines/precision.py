"""Finds the steps of a pipeline that compute in float32 or float16, by running it on sample rows.

That depends on all the columns that a step is given: float32 beside int8 stays float32, but not beside int64.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from c3g.causal.dtypes import FLOAT64, SHORT_FLOATS, numpy_dtype
from c3g.causal.frames import in_pandas
from c3g.models.libraries import inherits
from c3g.models.pipelines.monotone import is_monotone
from c3g.models.pipelines.structure import branches, unwrap

# By the `id` of each step that does not compute in float64: the float of each column that it gives.
StepDtypes: TypeAlias = dict[int, tuple[np.dtype, ...]]

_COMPUTING = ("StandardScaler", "RobustScaler", "MinMaxScaler", "MaxAbsScaler")
_COMPARING = ("SimpleImputer", "KBinsDiscretizer", "Binarizer")


def run_steps(transformers: Sequence[Any], rows: Any) -> tuple[StepDtypes, Any]:
    """The steps' dtypes, and what the last of them gives."""
    dtypes: StepDtypes = {}
    for transformer in transformers:
        if inherits(transformer, "sklearn", "ColumnTransformer"):
            for _, part, positions in branches(transformer):
                dtypes |= run_steps(unwrap(part), _selected(transformer, rows, positions))[0]
        rows = in_pandas(transformer.transform(rows.copy()))  # some work in place
        if type(transformer).__name__ in (*_COMPUTING, *_COMPARING) or is_monotone(transformer):
            given = rows.dtypes.tolist() if isinstance(rows, pd.DataFrame) else [rows.dtype] * rows.shape[1]
            floats = tuple(numpy_dtype(dtype) if dtype.type in SHORT_FLOATS else FLOAT64 for dtype in given)
            if set(floats) != {FLOAT64}:
                dtypes[id(transformer)] = floats
    return dtypes, rows


def _selected(transformer: Any, rows: Any, positions: list[int]) -> Any:
    if not isinstance(rows, pd.DataFrame):
        return rows[:, positions]
    names = getattr(transformer, "feature_names_in_", None)
    return rows.iloc[:, positions] if names is None else rows[names[positions].tolist()]
