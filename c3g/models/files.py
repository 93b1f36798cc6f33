"""Reads a model from a file. Pickles are not read, because loading one runs its code."""

from __future__ import annotations

from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

from c3g.errors import C3GError
from c3g.language.formulas import Value


def read_model(path: str | PathLike[str], otherwise: Value | None = None) -> Any:
    """Rules (.lp, .pl), an XGBoost booster (.json, .ubj) or a LightGBM booster (.txt)."""
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix in (".lp", ".pl"):
        from c3g.models.rule_model import RuleModel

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
        return read(library, path)
    except OSError as error:
        raise C3GError(f"Cannot read {path}: {error.strerror}.") from None
    except ValueError as error:
        raise C3GError(f"{path} is not a whole model as {name}'s `save_model` writes it.") from error


def _read_xgboost(xgboost: Any, path: Path) -> Any:
    content = path.read_bytes().removeprefix(b"\xef\xbb\xbf")
    if not content.startswith(b"{"):  # XGBoost aborts the process on an empty buffer
        raise ValueError
    booster = xgboost.Booster(model_file=bytearray(content))
    best = booster.attr("best_iteration")
    # A wrapper that stopped early predicts with its best iteration, though it saves every tree.
    return booster[: int(best) + 1] if best is not None and booster.attr("scikit_learn") else booster


def _read_lightgbm(lightgbm: Any, path: Path) -> Any:
    # LightGBM finds its trees by byte offsets, and crashes on a file with other line ends or cut short.
    text = path.read_text(encoding="utf-8-sig")
    if not text.startswith("tree\n") or "\nend of parameters" not in text:
        raise ValueError
    try:
        return lightgbm.Booster(model_str=text)
    except lightgbm.basic.LightGBMError as error:
        raise ValueError from error
