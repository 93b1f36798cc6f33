"""Tells which library an object comes from, without importing that library."""

from __future__ import annotations

from typing import Any

# imbalanced-learn's Pipeline differs from scikit-learn's only in skipping its samplers.
KNOWN_LIBRARIES = frozenset(
    {
        *("sklearn", "imblearn", "category_encoders", "feature_engine"),
        *("xgboost", "lightgbm", "catboost", "interpret", "optbinning"),
        *("wittgenstein", "imodels", "foldrpp", "foldrm", "c3g"),
    }
)
_PUBLIC_METHODS = ("predict", "predict_proba", "decision_function", "transform")
# A subclass may replace these, and any method with "fit" in its name, and still predict as its base does.
_HARMLESS_METHODS = ("get_params", "set_params", "score", "get_feature_names_out", "_more_tags")


def library_of(thing: Any) -> str:
    return _home(type(thing))


def known_library_of(thing: Any) -> str:
    """That of its class, or of the nearest base class from a known library. Empty if there is none."""
    return next((_home(base) for base in type(thing).__mro__ if _home(base) in KNOWN_LIBRARIES), "")


def inherits(thing: Any, library: str, name: str) -> bool:
    """`isinstance`, by the names of the library and the class."""
    return any(base.__name__ == name and _home(base) == library for base in type(thing).__mro__)


def replaced_method(thing: Any) -> str | None:
    """A method of a known library's class that a subclass or a patch has replaced, and so may do anything."""
    bases = [base for base in type(thing).__mro__ if _home(base) in KNOWN_LIBRARIES]
    subclasses = [base for base in type(thing).__mro__ if _home(base) not in {*KNOWN_LIBRARIES, "builtins"}]
    if not bases:
        return None
    for owner in (thing, *subclasses):
        for name, member in getattr(owner, "__dict__", {}).items():
            is_method = callable(member) or isinstance(member, property) or name in _PUBLIC_METHODS
            if is_method and not _is_harmless(name) and any(name in vars(base) for base in bases):
                return name
    for name in _PUBLIC_METHODS:
        method = getattr(thing, name, None)
        if method is not None and _home(method) not in KNOWN_LIBRARIES:
            return name
    return None


def _is_harmless(name: str) -> bool:
    is_special = name.startswith("__") and name not in ("__getattr__", "__getattribute__")
    return is_special or "fit" in name or name in _HARMLESS_METHODS


def _home(definition: Any) -> str:
    return (getattr(definition, "__module__", None) or "").partition(".")[0]
