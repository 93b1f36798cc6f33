"""Saved boosters: every whole one is read, and a damaged one never reaches native code that would crash."""

import random
import re

import numpy as np
import pandas as pd
import pytest

import c3g
from c3g.models.files.reading import read_model


@pytest.fixture(scope="module")
def boosters(tmp_path_factory):
    xgboost, lightgbm = pytest.importorskip("xgboost"), pytest.importorskip("lightgbm")
    folder, draw = tmp_path_factory.mktemp("boosters"), np.random.default_rng(0)
    X = pd.DataFrame({"a": draw.integers(0, 99, 200), "c": pd.Categorical(draw.choice(list("pqrs"), 200))})
    y, small = (X.a > 50) ^ (X.c == "q"), {"n_estimators": 2, "max_depth": 2, "n_jobs": 1}
    fitted = xgboost.XGBClassifier(enable_categorical=True, **small).fit(X, y)
    fitted.save_model(folder / "m.json")
    fitted.save_model(folder / "m.ubj")
    lightgbm.LGBMClassifier(verbose=-1, **small).fit(X, y).booster_.save_model(folder / "m.txt")
    return folder, X


@pytest.mark.parametrize(
    ("name", "field", "value"),
    [
        ("m.json", '"left_children":[', "99999"),
        ("m.json", '"left_children":[', "0"),
        ("m.json", '"split_indices":[', "99999"),
        ("m.json", '"tree_info":[', "7"),
        ("m.json", '"id":', "1"),
        ("m.json", '"categories_sizes":[', "99999"),
        ("m.json", '"values":[', "0"),
        ("m.txt", "left_child=", "0"),
        ("m.txt", "right_child=", "-99999"),
        ("m.txt", "split_feature=", "99999"),
        ("m.txt", "num_leaves=", "99"),
        ("m.txt", "num_tree_per_iteration=", "0"),
    ],
)
def test_positions_that_would_crash_a_booster_are_refused(boosters, tmp_path, name, field, value):
    text = (boosters[0] / name).read_text()
    (tmp_path / name).write_text(re.sub(rf"(?<={re.escape(field)})-?\d+", value, text, count=1))
    with pytest.raises(c3g.C3GError, match="not a whole model"):
        read_model(tmp_path / name)


def test_a_tree_of_vectors_that_lacks_a_field_is_refused(boosters, tmp_path):
    xgboost = pytest.importorskip("xgboost", "3.2")  # earlier versions save such trees in another layout
    X, path = boosters[1][["a"]], tmp_path / "m.json"
    xgboost.XGBClassifier(n_estimators=1, multi_strategy="multi_output_tree").fit(X, X.a // 40).save_model(
        path
    )
    assert read_model(path).num_boosted_rounds() == 1
    path.write_text(path.read_text().replace("loss_changes", "other"))
    with pytest.raises(c3g.C3GError, match="not a whole model"):
        read_model(path)


@pytest.mark.seeds(1)
@pytest.mark.parametrize("name", ["m.json", "m.ubj", "m.txt"])
def test_a_damaged_booster_is_read_or_refused(boosters, tmp_path, name, seed):
    (folder, X), draw, refused = boosters, random.Random(seed), 0
    for _ in range(25):
        content = bytearray((folder / name).read_bytes())
        content[draw.randrange(min(len(content), 2500))] = draw.choice(b"\x00\xff\n -0129")
        (tmp_path / name).write_bytes(content)
        try:
            c3g.Explainer(read_model(tmp_path / name), X)
        except c3g.C3GError:
            refused += 1
    assert refused


def test_the_size_of_a_booster_file(boosters, monkeypatch):
    monkeypatch.setattr("c3g.models.files.reading.MAX_BYTES", 100)
    with pytest.raises(c3g.C3GError, match="within the limit"):
        read_model(boosters[0] / "m.json")


def mixed_columns():
    draw = np.random.default_rng(0)
    X = pd.DataFrame({"a": draw.random(300), "b": draw.random(300), "constant": 1.0})
    X["text"] = pd.Categorical(draw.choice(["p", "q", "", "é"], 300))
    X["code"] = pd.Categorical(draw.choice([0, 5, 7], 300))
    return X, (X.a > 0.5).astype(int) + (X.text == "q") * (draw.random(300) > 0.2)


@pytest.mark.parametrize("suffix", [".json", ".ubj"])
@pytest.mark.parametrize(
    "options",
    [
        {"objective": "multi:softmax", "num_class": 3, "num_parallel_tree": 2},
        {"objective": "reg:quantileerror", "quantile_alpha": [0.2, 0.8]},
        {"objective": "count:poisson", "booster": "dart"},
        {"objective": "rank:pairwise"},
        {"booster": "gblinear"},
        {"tree_method": "exact", "gamma": 0.8},  # pruning leaves deleted nodes
        {"gamma": 1e9},
    ],
    ids=str,
)
def test_whole_xgboost_models_are_read(tmp_path, options, suffix):
    xgboost, (X, y), path = pytest.importorskip("xgboost"), mixed_columns(), tmp_path / f"m{suffix}"
    numbers_only = {"gblinear", "exact"} & set(map(str, options.values()))
    rows = xgboost.DMatrix(X[["a", "b"]] if numbers_only else X, y, enable_categorical=True)
    booster = xgboost.train({**options, "nthread": 1}, rows, 3)
    booster.save_model(path)
    assert np.array_equal(read_model(path).predict(rows), booster.predict(rows))


@pytest.mark.parametrize(
    "options",
    [
        {"objective": "multiclassova", "num_class": 3},
        {"objective": "regression", "reg_sqrt": True, "interaction_constraints": [[0, 1], [3]]},
        {"boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.5},
        {"linear_tree": True},
        {"linear_tree": True, "min_data_in_leaf": 500},
        {"min_data_in_leaf": 500},
    ],
    ids=str,
)
def test_whole_lightgbm_models_are_read(tmp_path, options):
    lightgbm, (X, y) = pytest.importorskip("lightgbm"), mixed_columns()
    quiet = {"verbose": -1, "num_threads": 1, "min_data_per_group": 5}
    booster = lightgbm.train(options | quiet, lightgbm.Dataset(X, y), 3)
    booster.save_model(tmp_path / "m.txt")
    assert np.array_equal(read_model(tmp_path / "m.txt").predict(X), booster.predict(X))
