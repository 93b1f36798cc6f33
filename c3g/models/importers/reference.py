"""The user's `data`, as the importers need it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

from c3g.causal.dtypes import ColumnTypes
from c3g.causal.frames import Frame, TableKind
from c3g.causal.records import as_frame


class Reference(NamedTuple):
    data: pd.DataFrame | None  # with text for its column labels
    labels: Mapping[str, Any]  # the labels that were not text, by their names as text
    types: ColumnTypes

    @classmethod
    def of(cls, given: Frame | None) -> Reference:
        if given is None:
            return cls(None, {}, ColumnTypes())
        data = as_frame(given, "data")
        own = given.columns if isinstance(given, pd.DataFrame) else ()
        labels = {str(label): label for label in own if not isinstance(label, str)}
        kind = TableKind.of(given)
        types = ColumnTypes.of(data, ColumnTypes(table_kind=kind))
        # A single row has its missing values written in one way.
        first_blanks = {name: blanks[:1] for name, blanks in types.blanks.items()}
        return cls(data, labels, ColumnTypes(types.dtypes, first_blanks, kind))
