"""A ColumnTransformer's output for a few rows, without the milliseconds that each of its calls costs."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from c3g.language.formulas import Value
from c3g.models.layout import FEW_ROWS, Layout, all_numbers, dense
from c3g.models.pipelines.tracing import inherits
from c3g.models.pipelines.transforms import DerivedColumn

MOST_CELLS = 1_000_000  # of output that is asked for in advance


@dataclass(frozen=True, eq=False)
class Columnwise:
    """Numbers go through the transformer's own fitted parts. Of a category, its own output is remembered."""

    width: int
    numbers: Sequence[tuple[list[str], Any, slice]]  # a part's columns, the part or None, and its outputs
    remembered: Mapping[str, Mapping[Value, np.ndarray]]  # for each column and value, its outputs
    places: np.ndarray  # of all those outputs, column after column

    @classmethod
    def of(
        cls,
        transformers: Sequence[Any],
        names: Sequence[str],
        outputs: Sequence[DerivedColumn],
        categories: Mapping[str, Sequence[Value]],
        layout: Layout,
    ) -> Columnwise | None:
        """`outputs` say which one of the columns in `names` each output depends on."""
        whole, *later = transformers
        if later or not inherits(whole, "sklearn", "ColumnTransformer") or whole.transformer_weights:
            return None
        numbers = []
        for name, part, _ in whole.transformers_:
            columns = [names[i] for i in whole._transformer_to_input_indices[name]]
            if part == "drop" or all(column in categories for column in columns):
                continue
            if any(
                c in categories or layout.dtypes.get(c, np.dtype(float)).kind not in "biuf" for c in columns
            ):
                return None
            passes = inherits(part, "sklearn", "FunctionTransformer") and not part.validate
            numbers.append((columns, None if passes else part, whole.output_indices_[name]))

        height = max(map(len, categories.values()), default=1)
        if height * len(outputs) > MOST_CELLS or not all(categories.values()):
            return None
        asked = {
            name: np.resize(np.array(categories.get(name, [example]), object), height)
            for name, example in layout.examples.items()
        }
        try:
            with warnings.catch_warnings(action="ignore"):
                answers = dense(whole.transform(layout.arrange(asked)))
        except (ValueError, TypeError):
            return None
        owners = np.array([output.feature for output in outputs], object)
        places = {name: np.flatnonzero(owners == name) for name in categories}
        remembered = {
            name: dict(zip(values, answers[:, places[name]], strict=False))
            for name, values in categories.items()
        }
        return cls(len(outputs), numbers, remembered, np.concatenate([np.zeros(0, int), *places.values()]))

    def transform(self, arrays: Mapping[str, np.ndarray]) -> np.ndarray | None:
        """None where the whole transformer must speak: on many rows, and on a value that it may refuse."""
        rows = len(next(iter(arrays.values())))
        if rows > FEW_ROWS:
            return None
        matrix = np.empty((rows, self.width))
        try:
            for row in range(rows if self.remembered else 0):
                known = [outputs[arrays[name][row]] for name, outputs in self.remembered.items()]
                matrix[row, self.places] = np.concatenate(known)
            for columns, part, place in self.numbers:
                cells = np.concatenate([arrays[name] for name in columns])
                if not all_numbers(cells):
                    return None
                block = cells.astype(float).reshape(-1, rows).T
                matrix[:, place] = block if part is None else dense(part.transform(block))
        except (KeyError, ValueError, TypeError):
            return None
        return matrix
