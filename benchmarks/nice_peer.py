"""NICE (Brughmans et al., 2023) behind one call. `requirements-peers.txt` says how to install it."""

import numpy as np
import pandas as pd
from nice import NICE


class NicePeer:
    """`model` has `predict_proba`. `data` has no missing values.

    NICE minimises its own distance, which with the numbers' `weights` is c3g's default cost. It has no way to
    fix a feature, so it is given the neighbours that share the row's `fixed` values, wherever one
    of those has another class.
    """

    def __init__(self, model, data, fixed=(), weights=None):
        self.columns = list(data)
        self.fixed = [self.columns.index(name) for name in fixed]
        numbers = list(data.select_dtypes("number"))
        self.words = {name: pd.Index(data[name].unique(), object) for name in data if name not in numbers}
        self.nice = NICE(
            lambda matrix: model.predict_proba(self._frame(matrix)),
            self._matrix(data),
            cat_feat=[self.columns.index(name) for name in self.words],
            optimization="proximity",
            justified_cf=False,  # any accepted row will do, which can only bring the neighbour nearer
        )
        self.nice.distance_metric.numeric_distance.scale /= [(weights or {}).get(name, 1) for name in numbers]

    def counterfactual(self, row):
        """A one-row frame with another class. `row` is a one-row frame."""
        known, query = self.nice.data, self._matrix(row)
        alike = (known.X_train[:, self.fixed] == query[:, self.fixed]).all(axis=1)
        others = known.X_train_class != known.predict_fn(query).argmax()
        known.candidates_mask = alike if (alike & others).any() else others
        return self._frame(self.nice.explain(query)).set_axis(row.index)

    def _matrix(self, frame):
        coded = {name: values.get_indexer(frame[name]) for name, values in self.words.items()}
        return np.array(frame[self.columns].assign(**coded), dtype=float)

    def _frame(self, matrix):
        columns = dict(zip(self.columns, matrix.T, strict=True))
        decoded = {name: values[columns[name].astype(int)] for name, values in self.words.items()}
        return pd.DataFrame(columns | decoded)
