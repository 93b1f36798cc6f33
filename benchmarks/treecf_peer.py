"""treecf (`pip install treecf`), set to answer the question that c3g answers: same costs, grid and limits."""

import os
import time
import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
import treecf
from sklearn.pipeline import Pipeline
from treecf.ir import evaluate, flatten

# Its exact search has four forms. Which is quickest depends on the model.
FORMS = [{"search": s, "warm_start": w} for s in ("refine", "classic") for w in (True, False)]
NO_NODE_LIMIT = 10**15

os.environ["RAYON_NUM_THREADS"] = "1"  # one core; read when its first search starts
# It fails on a split that sends every category the same way, as some of CatBoost's do. This lets it run.
flatten.bitset_words = lambda codes: evaluate.bitset_words(codes) if codes else [0]


class Answer(NamedTuple):
    cost: float  # NaN without an answer
    proved: bool
    on_grid: bool  # it takes 13.000001 for a whole number, which can pass a threshold of 13
    state: np.ndarray | None


class Treecf:
    """It takes no Pipeline, so it is given the last step, and rows that are encoded beforehand."""

    def __init__(self, workload, weights=None, limits=None):
        self.model, self.data = workload.model, workload.data
        self.piped = isinstance(self.model, Pipeline)
        estimator = self.model[-1] if self.piped else self.model
        words = list(self.data.select_dtypes("category"))
        levels = None if self.piped else {word: list(self.data[word].cat.categories) for word in words}
        ones = np.ones(self.encode(self.data[:1]).shape[1])
        names = iter(treecf.Explainer(estimator, normalizers=ones, categories=levels).ir.feature_names)
        constraints, widths, grids, self.digits = [], {}, {}, {}
        for column in [*words, *self.data.columns.drop(words)] if self.piped else self.data:
            values = self.data[column]
            if column not in words:
                own = [name := next(names)]
                widths[name] = float(values.max() - values.min()) or 1.0
                widths[name] /= (weights or {}).get(column, 1)
                digits = next(d for d in range(7) if np.allclose(values.round(d), values, rtol=0, atol=1e-9))
                self.digits[name] = digits
                grids[name] = treecf.Grid(10.0**-digits) if digits else "integer"
                ends = (limits or {}).get(column, (values.min(), values.max()))
                constraints.append(treecf.Range(name, *map(float, ends)))
            elif self.piped:
                own = [next(names) for _ in values.cat.categories]
                widths |= dict.fromkeys(own, 2.0)  # a switch moves two columns, and costs 1
                constraints += [] if column in workload.fixed else [treecf.OneHot(tuple(own))]
                allowed = (limits or {}).get(column, values.cat.categories)
                barred = [
                    name
                    for name, value in zip(own, values.cat.categories, strict=True)
                    if value not in allowed
                ]
                constraints += [] if column in workload.fixed else map(treecf.Freeze, barred)
            else:
                own = [name := next(names)]
                widths[name] = 1.0
            if column in workload.fixed:
                constraints += map(treecf.Freeze, own)
        self.explainer = treecf.Explainer(
            estimator, constraints=constraints, normalizers=widths, value_policy=grids, categories=levels
        )
        self._cut_off = 0.5 if hasattr(estimator, "estimators_") else 0.0
        self.aim(0.0)

    def aim(self, margin):
        """Asks for a raw score this far above the model's cut-off."""
        self.target = treecf.Target.raw(op=">=", value=self._cut_off + margin + 1e-9)

    def encode(self, frame):
        if self.piped:
            return np.asarray(self.model[:-1].transform(frame), float)
        codes = {column: frame[column].cat.codes for column in frame.select_dtypes("category")}
        return frame.assign(**codes).to_numpy(float)

    def decode(self, state):
        """The raw columns, from one encoded row. A model with categories must be in a Pipeline."""
        if state is None:
            return None
        if not self.piped:
            return pd.Series(state, self.data.columns)
        (_, encoder, words), *_ = self.model[0].transformers_
        numbers = self.data.columns.drop(words)
        values = [*encoder.inverse_transform([state[: -len(numbers)]])[0], *state[-len(numbers) :]]
        return pd.Series(values, [*words, *numbers], dtype=object)[self.data.columns]

    def heuristic(self, row):
        return self._answer(self._quietly("explain", row, seed=0))

    def exact(self, row, limit, form):
        return self._answer(self._quietly("explain", row, **_exactly(limit, form)))

    def exact_batch(self, rows, limit, form):
        batch = self._quietly("explain_batch", rows, allow_exact_batch=True, **_exactly(limit, form))
        return [self._answer(record) for record in batch.records]

    def _answer(self, result):
        cost, changes = getattr(result, "distance", None), getattr(result, "changes", {})
        slips = [abs(new - round(new, self.digits.get(name, 0))) for name, (_, new) in changes.items()]
        proved = result.proof in ("optimal", "certified")
        return Answer(
            np.nan if cost is None else cost,
            proved,
            max(slips, default=0) < 1e-10,
            getattr(result, "x_cf", None),
        )

    def _quietly(self, method, rows, **options):
        with warnings.catch_warnings(action="ignore"):
            return getattr(self.explainer, method)(rows, self.target, **options)


def best_form(questions, limit):
    """The form of the search that proves most of a few (peer, row) questions, and soonest."""

    def merit(form):
        seconds = []
        for peer, row in questions:
            start = time.process_time()
            if peer.exact(row, limit, form).proved:
                seconds.append(time.process_time() - start)
        return -len(seconds), sum(seconds)

    return min(FORMS, key=merit)


def _exactly(limit, form):
    return {"backend": "exact", "time_budget_s": limit, "node_budget": NO_NODE_LIMIT, "seed": 0, **form}
