"""Parses CatBoost's models, from the JSON that they save."""

from __future__ import annotations

import json
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import catboost
import numpy as np
import pandas as pd

from c3g.causal.dtypes import FLOAT32
from c3g.errors import C3GError
from c3g.models.conversion.diagrams import Branch, Diagrams, TooManyNodes, TreeWriter, columns_of
from c3g.models.conversion.parsed import (
    EPSILON,
    MAX_NODES,
    Link,
    Nodes,
    ParsedEstimator,
    check_size,
    summing_noise,
)
from c3g.models.curves import Curve, sigmoid
from c3g.models.importers.boosters import BoosterAdapter
from c3g.models.importers.catboost_splits import CatBoostSplits
from c3g.models.pipelines.tracing import Matrix
from c3g.models.pipelines.transforms import (
    CategoryTable,
    DerivedColumn,
    Opaque,
    Round,
    categories_of,
    positions_of,
)
from c3g.models.predictors import SEVERAL_TARGETS

_Dump = Mapping[str, Any]
_THRESHOLD = "binclass_probability_threshold"


class CatBoostAdapter(BoosterAdapter):
    def __init__(self, model: catboost.CatBoost) -> None:
        if not model.is_fitted():
            raise C3GError(f"The {type(model).__name__} is not fitted. Call its `fit` first.")
        self.model = model
        # The base class predicts raw scores, as a bare booster does. The others predict outcomes.
        wrappers = catboost.CatBoostClassifier, catboost.CatBoostRegressor, catboost.CatBoostRanker
        self.booster = None if isinstance(model, wrappers) else model
        self.classes_ = model.classes_ if len(model.classes_) else None
        names = model.feature_names_
        self.n_features_in_ = len(names)
        self.feature_names_in_ = None if names == [str(i) for i in range(len(names))] else names

    def output(self, rows: Any) -> np.ndarray:
        return self.model.predict(rows, "RawFormulaVal" if self.classes_ is None else "Probability")

    def predict(self, rows: Any) -> np.ndarray:
        return self.output(rows) if self.classes_ is None else self.model.predict(rows, "Class")

    def category_dtypes(
        self, columns: list[DerivedColumn], data: pd.DataFrame | None
    ) -> dict[str, pd.CategoricalDtype]:
        return {}  # it goes by the values, whatever their dtype

    def parse(self, matrix: Matrix, data: pd.DataFrame | None) -> ParsedEstimator:
        return _parse(self, matrix.columns, data)


def booster_state(model: catboost.CatBoost) -> tuple[Any, ...]:
    """Changes when the model does."""
    leaves = model.get_leaf_values().tobytes()
    return leaves, model.get_scale_and_bias(), model.get_metadata().get(_THRESHOLD)


def _parse(
    adapter: CatBoostAdapter, columns: list[DerivedColumn], data: pd.DataFrame | None
) -> ParsedEstimator:
    model = adapter.model
    if model.get_text_feature_indices() or model.get_embedding_feature_indices():
        raise Opaque("CatBoost's text and embedding features cannot be imported exactly")
    check_size(int((2 * model.get_tree_leaf_counts().astype(int) - 1).sum()))
    known = {place: _known_values(columns[place], data) for place in model.get_cat_feature_indices()}
    dump, hashes = _dumped(model, known)
    diagrams = Diagrams()
    splits = CatBoostSplits(dump, hashes, diagrams)
    trees = _trees(dump, splits, TreeWriter(diagrams))

    intercept = np.array(dump["scale_and_bias"][1], float)
    link = _link(adapter, len(intercept))
    curve = None
    if link == "logistic" and (cut_off := _cut_off(model)):
        intercept -= cut_off
        curve = Curve().then(partial(np.add, cut_off)).then(sigmoid, 4 * EPSILON)
    columns = [
        column.then(_codes(known[place]) if place in known else Round(FLOAT32))
        for place, column in enumerate(columns)
    ]
    noise = summing_noise(intercept, trees, 4 * EPSILON) + 4 * EPSILON
    partly_known = frozenset(columns[place].feature for place in splits.partly_known)
    return ParsedEstimator(
        columns, intercept, link, trees, noise=noise, curve=curve, partly_known=partly_known
    )


def _link(adapter: CatBoostAdapter, outputs: int) -> Link:
    params = adapter.model.get_params()
    loss = str(params.get("objective") or params.get("loss_function"))
    if adapter.classes_ is None:
        is_regressor = isinstance(adapter.model, catboost.CatBoostRegressor)
        return "exp" if is_regressor and loss.startswith(("Poisson", "Tweedie")) else "identity"
    if outputs == 1:
        return "logistic"
    if loss.startswith(("MultiLogloss", "MultiCrossEntropy")):
        raise C3GError(SEVERAL_TARGETS)
    if outputs != len(adapter.classes_):
        raise Opaque("its `classes_count` includes classes that it was not fitted on")
    return None if loss.startswith("MultiClassOneVsAll") else "softmax"


def _cut_off(model: catboost.CatBoost) -> float:
    """The score above which a binary model gives its second class."""
    chance = float(model.get_metadata().get(_THRESHOLD, 0.5))
    if not 0 < chance < 1:
        raise Opaque(f"its probability threshold is {chance:g}")
    return float(np.log(chance / (1 - chance)))


def _known_values(column: DerivedColumn, data: pd.DataFrame | None) -> list[Any]:
    """The categories that reach CatBoost. It keeps only their hashes, so the data must name them."""
    name = column.feature
    raw = list(categories_of([column]).get(name, ()))
    if data is not None and name in data:
        raw += data[name].drop_duplicates().tolist()
    if not raw:
        raise Opaque(f"CatBoost does not record the categories of column {name!r}; pass `data`")
    values = np.array([*raw, np.nan], object)
    for step in column.steps:
        values = step.leniently(values)
    # Sorted, so that the form and its fingerprint do not depend on the order of the rows.
    return sorted(dict.fromkeys(values[pd.notna(values)].tolist()), key=_spelling)


def _codes(known: list[Any]) -> CategoryTable:
    """Strict, because CatBoost refuses a missing category. Any other unknown value gets the last code."""
    return CategoryTable(positions_of(known), True, np.arange(len(known) + 1.0))


def _dumped(model: catboost.CatBoost, known: dict[int, list[Any]]) -> tuple[_Dump, dict[int, np.ndarray]]:
    """The model's JSON, and the hashes of the known categories. It lists those of a pool that it is given."""
    spelt = {place: [*map(_spelling, values)] for place, values in known.items()}
    cells = np.zeros((max(map(len, spelt.values()), default=1), len(model.feature_names_)), object)
    for place, texts in spelt.items():
        cells[:, place] = np.resize(np.array(texts, object), len(cells))
    pool = catboost.Pool(cells, cat_features=list(known), thread_count=1)
    with TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        model.save_model(str(path), format="json", pool=pool)
        dump = json.loads(path.read_bytes())
    hash_of = {each["value"]: each["hash"] for each in dump["features_info"].get("cat_features_hash") or []}
    hashes = {place: np.array([hash_of[text] for text in texts]) for place, texts in spelt.items()}
    return dump, {place: unsigned.astype(np.int32) for place, unsigned in hashes.items()}


def _spelling(value: Any) -> str:
    is_whole = isinstance(value, int) or (isinstance(value, float) and value.is_integer())
    return str(int(value) if is_whole else value)


def _trees(dump: _Dump, splits: CatBoostSplits, writer: TreeWriter) -> list[Nodes]:
    read = _oblivious if "oblivious_trees" in dump else _nested
    saved = [read(tree, splits) for tree in dump.get("oblivious_trees") or dump.get("trees") or []]
    try:
        written = [writer.write(root) for root, _ in saved]
    except TooManyNodes:
        raise Opaque(
            f"CatBoost's splits on combinations of categories take more than {MAX_NODES:,} nodes to write "
            "out. Fit fewer trees, or lower max_ctr_complexity"
        ) from None

    # The extra last entries are for leaves, whose test is -1.
    column = np.array([*(place for place, _ in writer.tests), -1])
    threshold, codes = np.zeros(len(column)), {}
    for (place, levels), test in writer.tests.items():
        if place in splits.borders:
            threshold[test] = splits.borders[place][levels.bit_length() - 1]
        else:
            codes[test] = tuple(level for level in range(levels.bit_length()) if levels >> level & 1)
    missing_left = np.isin(column, splits.missing_is_low)

    scale, bias = dump["scale_and_bias"]
    trees = []
    for (tests, left, right, leaf), (_, values) in zip(written, saved, strict=True):
        value = scale * np.reshape(values, (-1, len(bias)))[leaf]
        own = {node: codes[test] for node, test in enumerate(tests.tolist()) if test in codes}
        trees.append(Nodes(column[tests], threshold[tests], missing_left[tests], left, right, value, own))
    return trees


def _oblivious(tree: _Dump, splits: CatBoostSplits) -> tuple[Branch | None, list[Any]]:
    """Each split gives one bit of the leaf's number, so they can be made in any order.

    Combinations go to the bottom, where the other splits have narrowed them most.
    """
    conditions = [(splits.condition(split), 1 << bit) for bit, split in enumerate(tree["splits"] or [])]
    conditions.sort(key=lambda each: -len(columns_of(each[0])))
    below = None
    for condition, offset in conditions:
        below = Branch(condition, below, below, offset)
    return below, tree["leaf_values"]


def _nested(node: _Dump, splits: CatBoostSplits) -> tuple[Branch | None, list[Any]]:
    if "split" not in node:
        return None, [node["value"]]
    (no, first), (yes, second) = _nested(node["left"], splits), _nested(node["right"], splits)
    return Branch(splits.condition(node["split"]), no, yes, len(first)), first + second
