"""Reads a model from a file. Pickles are not read, because loading one runs its code."""

from __future__ import annotations

import json
import re
from importlib import import_module
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from c3g.errors import C3GError
from c3g.language.formulas import Value
from c3g.models.files import ubjson, validation
from c3g.models.rules.jrip import is_jrip
from c3g.models.rules.model import RuleModel

MAX_BYTES = 500_000_000
_LIBRARIES = {".json": "xgboost", ".ubj": "xgboost", ".txt": "lightgbm", ".cbm": "catboost"}


def read_model(path: str | PathLike[str], otherwise: Value | None = None) -> Any:
    """Rules (.lp, .pl; JRip's .txt), XGBoost (.json, .ubj), LightGBM (.txt) or CatBoost (.cbm, .json)."""
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix in (".lp", ".pl"):
        return RuleModel.read(path, otherwise=otherwise)
    if suffix not in _LIBRARIES:
        raise C3GError(
            f"{path}: a model file holds rules (.lp, .pl, or JRip's as .txt), or a model of XGBoost (.json, "
            ".ubj), LightGBM (.txt) or CatBoost (.cbm, .json). Load any other model in Python, and pass it "
            "to `c3g.Explainer`."
        )
    if otherwise is not None:
        raise C3GError(f"{path}: `otherwise` is only for rule files (.lp, .pl).")
    try:
        if path.stat().st_size > MAX_BYTES or not path.is_file():
            raise C3GError(f"{path} must be a file within the limit of {MAX_BYTES // 10**6} MB.")
        content = path.read_bytes().removeprefix(b"\xef\xbb\xbf")
    except OSError as error:
        raise C3GError(f"Cannot read {path}: {error.strerror}.") from None
    if suffix == ".txt" and b"=> " in content and is_jrip(content.decode(errors="replace")):
        return RuleModel.read(path)
    is_catboost = suffix == ".json" and re.search(rb'"features_info"\s*:', content)
    return _read_booster("catboost" if is_catboost else _LIBRARIES[suffix], path, content)


def _read_booster(name: str, path: Path, content: bytes) -> Any:
    try:
        library = import_module(name)
    except ImportError:
        raise C3GError(f"Reading {path} needs {name}: pip install 'c3g[{name}]'") from None
    read = {"xgboost": _read_xgboost, "lightgbm": _read_lightgbm, "catboost": _read_catboost}[name]
    try:
        return read(library, content)
    except C3GError:
        raise
    except validation.DAMAGE as error:
        raise C3GError(f"{path} is not a whole model as {name}'s `save_model` writes it.") from error


def _read_xgboost(xgboost: Any, content: bytes) -> Any:
    saved = ubjson.Reader(content).value() if content.startswith(b"{L") else json.loads(content.decode())
    validation.check_xgboost(saved["learner"])
    booster = xgboost.Booster(model_file=bytearray(content))
    booster.save_config()  # the library checks its parameters only at first use
    best = booster.attr("best_iteration")
    # A wrapper that stopped early predicts with its best iteration, though it saves every tree.
    if best is None or not booster.attr("scikit_learn"):
        return booster
    return _first_rounds(xgboost, booster, int(best) + 1)


def _first_rounds(xgboost: Any, booster: Any, rounds: int) -> Any:
    """Like `booster[:rounds]`, which drops the names of the categories."""
    whole, sliced = (json.loads(each.save_raw("json")) for each in (booster, booster[:rounds]))
    if categories := _xgboost_trees(whole).get("cats"):
        _xgboost_trees(sliced)["cats"] = categories
    return xgboost.Booster(model_file=bytearray(json.dumps(sliced, ensure_ascii=False).encode()))


def _xgboost_trees(saved: dict[str, Any]) -> dict[str, Any]:
    booster = saved["learner"]["gradient_booster"]
    return booster.get("gbtree", booster)["model"]


def _read_lightgbm(lightgbm: Any, content: bytes) -> Any:
    text = content.decode().replace("\r\n", "\n")
    trees, end, rest = text.partition("\nend of trees\n")
    parameters = rest.partition("\nparameters:\n")[2].partition("\nend of parameters")
    if not text.startswith("tree\n") or not parameters[1] or "\0" in text:
        raise ValueError
    if not all(re.fullmatch(r"\[\w+: .*\]|", line) for line in parameters[0].split("\n")):
        raise ValueError
    validation.check_lightgbm(trees)
    # Given the trees' sizes, LightGBM reads them in threads, where any error aborts the process.
    trees = re.sub(r"\ntree_sizes=.*", "", trees)
    try:
        return lightgbm.Booster(model_str=trees + end + rest)
    except lightgbm.basic.LightGBMError as error:
        raise ValueError from error


def _read_catboost(catboost: Any, content: bytes) -> Any:
    """The file does not say which class saved it, and each class has its own `predict`."""
    kind = "cbm" if content.startswith(b"CBM1") else "json"
    if kind == "json":
        validation.check_catboost(json.loads(content))
    with TemporaryDirectory() as folder:
        path = Path(folder, "model")
        path.write_bytes(content)
        try:
            model = catboost.CatBoostClassifier().load_model(str(path), kind)
            return model if len(model.classes_) else catboost.CatBoostRegressor().load_model(str(path), kind)
        except catboost.CatBoostError as error:
            raise ValueError from error
