"""Finds the test on one column that best separates two sets of rows, for all columns at once."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from c3g.errors import C3GError
from c3g.language.formulas import Compare, Formula, Missing, Not, Operator, Value
from c3g.language.unknown import AMONG_NUMBERS
from c3g.models.rules.text import as_value


@dataclass(frozen=True, slots=True)
class Literal:
    """`column op value`, or its negation. The value is a slot of `SlottedFrame`."""

    slot: int
    op: Operator
    negated: bool = False


def _spelt_numbers(column: pd.Series) -> pd.Series:
    """Numbers that were read as text because of a few cells such as "?" become numbers again."""
    if isinstance(column.dtype, pd.CategoricalDtype) or pd.api.types.infer_dtype(column) != "string":
        return column
    texts = column.dropna().unique()
    known = [text for text in texts if text.strip().lower() not in AMONG_NUMBERS]
    if not 0 < len(known) < len(texts):
        return column
    try:
        return column.map({text: float(text) for text in known}).astype(float)
    except ValueError:
        return column


def _encode(name: str, column: pd.Series) -> tuple[np.ndarray, list[float], list[Value]]:
    """Each row's position among the sorted numbers, then the categories, then one place for missing."""
    if pd.api.types.is_any_real_numeric_dtype(column.dtype):
        codes, found = pd.factorize(column.to_numpy(dtype=float, na_value=np.nan), sort=True)
        return np.where(codes < 0, len(found), codes), found.tolist(), []
    try:
        codes, distinct = pd.factorize(column)
    except TypeError as error:
        raise C3GError(f"The column {name!r} must hold single values ({error}). Convert it.") from error
    values = [as_value(value, f"Each value of the column {name!r}") for value in distinct]
    holds_codes = isinstance(column.dtype, pd.CategoricalDtype)
    numbers: list[float] = sorted(
        value
        for value in values
        if isinstance(value, int | float) and not isinstance(value, bool) and not holds_codes
    )
    # Sorted, so that ties do not depend on the order of the rows.
    categories = sorted(set(values).difference(numbers), key=repr)
    position = {value: index for index, value in enumerate([*numbers, *categories])}
    return np.array([*(position[value] for value in values), len(position)])[codes], numbers, categories


class SlottedFrame:
    """A frame with a slot for each distinct value of each column, so that one count serves all literals."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.names: list[str] = list(frame.columns)
        self.values: list[Value | None] = []
        self.slots = np.empty(frame.shape, dtype=np.intp)
        starts, number_ends = [], []
        for index, name in enumerate(self.names):
            codes, numbers, categories = _encode(name, _spelt_numbers(frame[name]))
            starts.append(len(self.values))
            number_ends.append(starts[-1] + len(numbers))
            self.slots[:, index] = codes + starts[-1]
            self.values += [*numbers, *categories, None]
        self.starts, self.number_ends = np.array(starts), np.array(number_ends)
        self.column = np.repeat(np.arange(len(starts)), np.diff([*starts, len(self.values)]))
        self.is_number = np.arange(len(self.values)) < self.number_ends[self.column]
        self.can_be_stated = np.array([value not in (np.inf, -np.inf) for value in self.values])
        self.only_numbers = self.slots.max(axis=0) < self.number_ends

    def holds(self, literal: Literal, rows: np.ndarray) -> np.ndarray:
        column = self.column[literal.slot]
        slots = self.slots[rows, column]
        if literal.op == "=":
            truth = slots == literal.slot
        elif literal.op == "<=":
            truth = slots <= literal.slot
        else:
            truth = (slots > literal.slot) & (slots < self.number_ends[column])
        return truth ^ literal.negated

    def negate(self, literal: Literal) -> Literal:
        """`not x <= t` is `x > t` only where every value is a number."""
        if literal.op != "=" and self.only_numbers[self.column[literal.slot]]:
            return replace(literal, op=">" if literal.op == "<=" else "<=")
        return replace(literal, negated=not literal.negated)

    def formula(self, literal: Literal) -> Formula:
        name, value = self.names[self.column[literal.slot]], self.values[literal.slot]
        if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
            value = int(value)
        test: Formula = Missing(name) if value is None else Compare(name, literal.op, value)
        return Not(test) if literal.negated else test

    def best(self, positives: np.ndarray, negatives: np.ndarray) -> Literal | None:
        """The literal of least Gini-like impurity among those that keep a positive and shed a negative."""
        counts = [
            np.bincount(self.slots[rows].ravel(), minlength=len(self.values))
            for rows in (positives, negatives)
        ]
        seen = np.flatnonzero((counts[0] + counts[1] > 0) & self.can_be_stated)
        tp = self._passing(counts[0], seen, len(positives))
        fp = self._passing(counts[1], seen, len(negatives))
        fn, tn = len(positives) - tp, len(negatives) - fp
        # A literal and its complement are equally pure. The one that is right more often counts.
        useful = (tp > 0) & (tn > 0) & (tp + tn >= fp + fn)
        if not useful.any():
            return None
        impurity = np.where(useful, np.sqrt(tp * fp) + np.sqrt(tn * fn), np.inf)
        form, place = np.unravel_index(impurity.argmin(), impurity.shape)
        slot = int(seen[place])
        op: Operator = "=" if not self.is_number[slot] else ">" if form % 2 else "<="
        return Literal(slot, op, negated=bool(form >= 2))

    def _passing(self, counts: np.ndarray, seen: np.ndarray, total: int) -> np.ndarray:
        """How many rows pass `<=`, `>`, `not <=` and `not >` at each slot. On a category, read `=`."""
        before = np.concatenate([[0], counts.cumsum()])
        column, is_number = self.column[seen], self.is_number[seen]
        at_most = np.where(is_number, before[seen + 1] - before[self.starts[column]], counts[seen])
        above = np.where(is_number, before[self.number_ends[column]] - before[seen + 1], counts[seen])
        return np.stack([at_most, above, total - at_most, total - above])
