"""Reads a model from a file. Pickles are not read, because loading one runs its code."""

from __future__ import annotations

import json
import re
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

from c3g.errors import C3GError
from c3g.language.formulas import Value
from c3g.models.files import ubjson, validation

MAX_BYTES = 500_000_000


def read_model(path: str | PathLike[str], otherwise: Value | None = None) -> Any:
    """Rules (.lp, .pl), an XGBoost booster (.json, .ubj) or a LightGBM booster (.txt)."""
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix in (".lp", ".pl"):
        from c3g.models.rules.model import RuleModel

        return RuleModel.read(path, otherwise=otherwise)
    if suffix not in (".json", ".ubj", ".txt"):
        raise C3GError(
            f"{path}: a model file holds rules (.lp, .pl), an XGBoost model (.json, .ubj) or a LightGBM "
            "model (.txt). Load any other model in Python, and pass it to `c3g.Explainer`."
        )
    if otherwise is not None:
        raise C3GError(f"{path}: `otherwise` is only for rule files (.lp, .pl).")
    name, read = ("lightgbm", _read_lightgbm) if suffix == ".txt" else ("xgboost", _read_xgboost)
    try:
        library = import_module(name)
    except ImportError:
        raise C3GError(f"Reading {path} needs {name}: pip install 'c3g[{name}]'") from None
    try:
        if path.stat().st_size > MAX_BYTES or not path.is_file():
            raise C3GError(f"{path} must be a file within the limit of {MAX_BYTES // 10**6} MB.")
        return read(library, path)
    except C3GError:
        raise
    except OSError as error:
        raise C3GError(f"Cannot read {path}: {error.strerror}.") from None
    except validation.DAMAGE as error:
        raise C3GError(f"{path} is not a whole model as {name}'s `save_model` writes it.") from error


def _read_xgboost(xgboost: Any, path: Path) -> Any:
    content = path.read_bytes().removeprefix(b"\xef\xbb\xbf")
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


def _read_lightgbm(lightgbm: Any, path: Path) -> Any:
    text = path.read_text(encoding="utf-8-sig")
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
