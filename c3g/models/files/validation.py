"""Checks a saved booster before its library sees it. They trust positions in a file, and crash on bad ones.

Damage shows as one of `DAMAGE`.
"""

from __future__ import annotations

import json
from typing import Any

import numpy as np

from c3g.models.conversion.parsed import check_size

DAMAGE = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)
MAX_COLUMNS = 1_000_000
MAX_OUTPUTS = 10_000
MAX_CODE = 2**24  # XGBoost's own limit on a category's code
_NO_PARENT = 2**31 - 1
_NODE_FIELDS = ("left_children", "right_children", "parents", "split_indices", "split_type", "default_left")


def fields_of(text: str) -> dict[str, str]:
    """LightGBM's `key=value` lines."""
    return {key: value for key, _, value in (line.partition("=") for line in text.split("\n"))}


def check_xgboost(learner: dict[str, Any]) -> None:
    sizes = learner["learner_model_param"]
    columns, classes = int(sizes["num_feature"]), int(sizes["num_class"])
    outputs = max(1, classes) * int(sizes.get("num_target", 1))
    _require(0 < columns <= MAX_COLUMNS and classes >= 0 and 0 < outputs <= MAX_OUTPUTS)
    _require(all(len(learner.get(key, ())) in (0, columns) for key in ("feature_names", "feature_types")))
    base = np.array(json.loads(sizes["base_score"]), float)
    _require(base.size in (1, outputs) and np.isfinite(base).all())
    _require(learner["objective"]["name"].startswith("multi:") == (classes > 1))
    booster = learner["gradient_booster"]
    model = booster.get("gbtree", booster)["model"]
    if booster["name"] == "gblinear":
        _require(len(model["weights"]) == (columns + 1) * outputs)
        return
    trees = model["trees"]
    check_size(sum(len(tree["left_children"]) for tree in trees))
    _require([tree["id"] for tree in trees] == list(range(len(trees))))
    _require(len(model["tree_info"]) == len(trees) == len(booster.get("weight_drop", trees)))
    _require(
        _within(model["tree_info"], 0, outputs) and int(model["gbtree_model_param"]["num_parallel_tree"]) > 0
    )
    rounds = model.get("iteration_indptr", [0, len(trees)])
    _require(rounds[0] == 0 and rounds[-1] == len(trees) and _within(np.diff(rounds), 0, len(trees) + 1))
    recorded = model.get("cats", {})
    if recorded.get("enc"):
        _check_categories(recorded, columns)
    for tree in trees:
        _check_xgboost_tree(tree, columns, outputs)


def _check_categories(recorded: dict[str, Any], columns: int) -> None:
    counts = []
    for column in recorded["enc"]:
        offsets, size = column.get("offsets"), len(column["values"])
        if offsets is not None:
            _require(_within(offsets, 0, size + 1) and _within(np.diff(offsets), 0, size + 1))
            _require(np.all(column["values"]))  # a zero would end the text early
        counts.append(size if offsets is None else max(0, len(offsets) - 1))
    _require(len(counts) == columns and np.array_equal(recorded["feature_segments"], np.cumsum([0, *counts])))
    _require(len(recorded["sorted_idx"]) == sum(counts))
    _require(_within(recorded["sorted_idx"], 0, np.repeat(counts, counts)))


def _check_xgboost_tree(tree: dict[str, Any], columns: int, outputs: int) -> None:
    size, width = (int(tree["tree_param"][key]) for key in ("num_nodes", "size_leaf_vector"))
    left, right, parents, column, by_codes, _ = nodes = np.array([tree[key] for key in _NODE_FIELDS], int)
    _require(nodes.shape[1] == size and width in (0, 1, outputs))
    inner = np.flatnonzero(left != -1)
    _check_shape(size, inner, left[inner], right[inner])
    _require(parents[0] in (-1, _NO_PARENT) and _within(parents[1:], 0, size))
    _require(_within(column[inner], 0, columns) and _within(by_codes, 0, 2))
    _require(all(len(tree[key]) == size for key in ("split_conditions", "loss_changes", "sum_hessian")))
    _require(len(tree["base_weights"]) >= size)
    if width > 1:  # a leaf's right child is its place among the leaves' vectors
        _require(_within(right[left == -1], 0, len(tree["leaf_weights"]) // width))
    else:
        _require(np.isfinite(np.array(tree["split_conditions"], float)[left == -1]).all())
        _require((right[left == -1] == -1).all())
    coded, starts, counts = np.array(
        [tree[f"categories_{key}"] for key in ("nodes", "segments", "sizes")], int
    )
    _require(np.array_equal(coded, np.flatnonzero(by_codes)) and _within(tree["categories"], 0, MAX_CODE))
    _require(
        _within(starts, 0, len(tree["categories"]))
        and _within(counts, 1, len(tree["categories"]) - starts + 1)
    )


def check_lightgbm(trees: str) -> None:
    """Takes the text up to `end of trees`."""
    header, *dumps = map(fields_of, trees.split("\nTree="))
    columns, outputs = int(header["max_feature_idx"]) + 1, int(header["num_tree_per_iteration"])
    _require(0 < outputs == int(header["num_class"]) <= MAX_OUTPUTS and dumps and len(dumps) % outputs == 0)
    if "objective" in header:
        _, *options = header["objective"].split()
        settings = dict(option.split(":") for option in options if option != "sqrt")
        _require(
            int(settings.get("num_class", 1)) == outputs and 0 < float(settings.get("sigmoid", 1)) < np.inf
        )
    for info in header["feature_infos"].split():
        _require(info[0] in "[n" or _within([*map(int, info.split(":"))], -1, 2**31))
    check_size(sum(2 * int(dump["num_leaves"]) - 1 for dump in dumps))
    for dump in dumps:
        _check_lightgbm_tree(dump, columns)


def _check_lightgbm_tree(dump: dict[str, str], columns: int) -> None:
    def numbers(key: str, count: int, dtype: type = int) -> np.ndarray:
        values: np.ndarray = np.array(dump[key].split(), dtype)
        _require(len(values) == count)
        return values

    leaves, sets = int(dump["num_leaves"]), int(dump["num_cat"])
    inner = leaves - 1
    _require(np.isfinite(numbers("leaf_value", leaves, float)).all() and sets >= 0)
    children = np.array([numbers("left_child", inner), numbers("right_child", inner)])
    _require(_within(children, -leaves, inner))
    _check_shape(inner + leaves, np.arange(inner), *np.where(children < 0, inner + ~children, children))
    _require(_within(numbers("split_feature", inner), 0, columns))
    decision, threshold = numbers("decision_type", inner), numbers("threshold", inner, float)
    _require(_within(decision, 0, 12) and _within(threshold[decision & 1 > 0], 0, sets))
    if sets:
        bounds = numbers("cat_boundaries", sets + 1)
        _require(bounds[0] == 0 and _within(np.diff(bounds), 0, 2**31))
        _require(_within(numbers("cat_threshold", bounds[-1]), 0, 2**32))
    if int(dump.get("is_linear", 0)):
        numbers("leaf_const", leaves, float)
        terms = numbers("num_features", leaves)
        numbers("leaf_coeff", terms.sum(), float)
        _require(
            _within(terms, 0, columns + 1) and _within(numbers("leaf_features", terms.sum()), 0, columns)
        )


def _check_shape(size: int, inner: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    """No node has two parents and the root has none, so every walk from the root ends."""
    children = np.concatenate([left, right])
    _require(_within(children, 1, size) and len(np.unique(children)) == 2 * len(inner))


def _within(values: Any, least: int, beyond: Any) -> bool:
    values = np.asarray(values)
    return bool(((values >= least) & (values < beyond)).all())


def _require(condition: object) -> None:
    if not condition:
        raise ValueError("its parts do not fit together")


def check_catboost(saved: dict[str, Any]) -> None:
    """For its JSON. The library checks its binary format itself."""
    info, outputs = saved["features_info"], len(saved["scale_and_bias"][1])
    numbers, categories = info.get("float_features", []), info.get("categorical_features", [])
    places = [each["flat_feature_index"] for each in (*numbers, *categories)]
    _require(0 < outputs <= MAX_OUTPUTS and sorted(places) == list(range(len(places))))
    for kind in numbers, categories:
        _require([each["feature_index"] for each in kind] == list(range(len(kind))))
    statistics = info.get("ctrs", [])
    for statistic in statistics:
        table = saved["ctr_data"][statistic["identifier"]]
        _require(table["hash_stride"] > 1 and len(table["hash_map"]) % table["hash_stride"] == 0)
        _require(0 <= statistic["target_border_idx"] < table["hash_stride"] - 1)
        for element in statistic["elements"]:
            _require(0 <= element.get("float_feature_index", 0) < max(len(numbers), 1))
            _require(0 <= element.get("cat_feature_index", 0) < len(categories))
    count = sum(
        len(each.get("borders") or each.get("values") or ()) for each in (*numbers, *categories, *statistics)
    )
    for tree in saved.get("oblivious_trees", []):
        splits = [split["split_index"] for split in tree["splits"] or []]
        _require(_within(splits, 0, count) and len(tree["leaf_values"]) == outputs << len(splits))
    nodes = list(saved.get("trees", []))
    for node in nodes:  # which grows meanwhile
        if "split" in node:
            _require(0 <= node["split"]["split_index"] < count)
            nodes += [node["left"], node["right"]]
        else:
            _require(np.size(node["value"]) == outputs)
