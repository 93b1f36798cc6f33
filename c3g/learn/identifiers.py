"""Columns that only number or name the rows. In a sorted file they give the label away."""

from __future__ import annotations

import re

import pandas as pd

# What pandas, R and databases call the index that they write to a file.
INDEX_NAME = re.compile(
    r"(unnamed: ?\d+(\.\d+)*|id|index|row[ _.]?(names?|number|num|no|id))?", re.IGNORECASE
)
ID_NAME = re.compile(r".*([ _.-](?i:id)|[a-z](Id|ID))|(?i:id[ _.-].*|row|no|nr|#)")
FEWEST_ROWS = 8  # of a count from 0 or 1 that its name does not give away
EXPECTED_TIES = 10  # measurements would all differ only once in e**10 such columns


def is_identifier(name: str, column: pd.Series) -> bool:
    """By its name; or as whole numbers that all differ, though they lie too close to do so by chance."""
    numbers = column.dtype.kind in "iuf"
    if numbers and (column.dropna() % 1).any():
        return False
    if INDEX_NAME.fullmatch(name):
        return True  # even where files that were joined repeat their numbers
    values = column.dropna()
    if len(values) < 2 or not values.is_unique:
        return False
    if ID_NAME.fullmatch(name):
        return True
    if not numbers:
        return False
    rows, span = len(values), float(values.max()) - float(values.min()) + 1
    counts_rows = span == rows >= FEWEST_ROWS and values.min() in (0, 1)
    return counts_rows or rows * (rows - 1) / 2 >= EXPECTED_TIES * span
