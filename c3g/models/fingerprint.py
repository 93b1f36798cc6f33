"""Notices a model that has changed, since proofs about its old form would be false of the new one."""

from __future__ import annotations

from collections.abc import Callable
from operator import is_
from pkgutil import resolve_name
from typing import Any

import numpy as np

from c3g.models.libraries import inherits
from c3g.models.pipelines.structure import all_parts

_INNER = ("_Booster", "ruleset_")  # what a wrapper keeps its learned part in
# Fitting replaces most attributes. These it may also change in place, and so may the user.
_LISTS = ("steps", "transformers_", "estimators_", "_predictors", "rules", "rules_", "term_scores_", "bins_")
_TABLES = ("_binned_variables", "binner_dict_", "encoder_dict_", "imputer_dict_")
_ARRAYS = ("coef_", "intercept_", "mean_", "scale_", "min_", "center_", "statistics_")
# Models that are asked for their state, since their attributes do not show it.
_STATES = {
    ("xgboost", "Booster"): "xgboost:booster_state",
    ("lightgbm", "Booster"): "lightgbm:booster_state",
    ("catboost", "CatBoost"): "catboost:booster_state",
    ("foldrpp", "Foldrpp"): "fold:learner_state",
    ("foldrm", "Classifier"): "fold:learner_state",
}
# These do not bear on what a model predicts, and some are written when it does.
_IDLE = frozenset(
    {"n_jobs", "_n_jobs", "verbose", "verbosity", "classes_", "_transformers_feature_names_out", "_meaning"}
)


class Fingerprint:
    """Compares the attributes of every part by identity, which takes microseconds whatever their size."""

    def __init__(self, model: Any, has_changed: bool = False) -> None:
        self._model, self._has_changed = model, has_changed
        parts = list(all_parts(model))
        for held in [getattr(part, "__dict__", {}) for part in parts]:
            parts += [held[name] for name in _INNER if name in held]
        self._boosters = [(read, part, read(part)) for part in parts if (read := _booster_reader(part))]
        self._parts = [
            _Snapshot(part) for part in parts if hasattr(part, "__dict__") and not _booster_reader(part)
        ]

    def __reduce__(self) -> tuple[Any, ...]:
        """Identity does not survive a pickle, so the copy is compared with itself."""
        return Fingerprint, (self._model, not self.is_current())

    def is_current(self) -> bool:
        if self._has_changed or not all(part.is_current() for part in self._parts):
            return False
        return all(read(booster) == state for read, booster, state in self._boosters)


class _Snapshot:
    def __init__(self, part: Any) -> None:
        self.part = part
        self._take()

    def _take(self) -> None:
        self.attributes = held = dict(vars(self.part))
        self.lists = [(held[name], list(held[name])) for name in _LISTS if isinstance(held.get(name), list)]
        tables = [held[name].values() for name in _TABLES if isinstance(held.get(name), dict)]
        self.lists += [(values, list(values)) for values in tables]
        arrays = [held[name] for name in _ARRAYS if isinstance(held.get(name), np.ndarray)]
        arrays += held.get("term_scores_", [])  # an EBM's, which is meant to be edited
        self.arrays = [(array, array.tobytes()) for array in arrays if array.dtype != object]

    def is_current(self) -> bool:
        if not all(_identical(current, old) for current, old in self.lists):
            return False
        if not all(array.tobytes() == old for array, old in self.arrays):
            return False
        now = vars(self.part)
        if not _identical(now.values(), self.attributes.values()):
            names = (now.keys() | self.attributes.keys()) - _IDLE
            if not all(_same(now.get(name), self.attributes.get(name)) for name in names):
                return False
            self._take()
        return True


def _identical(these: Any, those: Any) -> bool:
    return len(these) == len(those) and all(map(is_, these, those))


def _same(new: Any, old: Any) -> bool:
    """A parameter may be set again to the value that it had."""
    if isinstance(new, int | float | str | np.generic) and type(new) is type(old):
        return repr(new) == repr(old)
    return new is old


def _booster_reader(part: Any) -> Callable[[Any], Any] | None:
    """A booster lives outside Python, so its own library must be asked about it."""
    for (library, name), reader in _STATES.items():
        if inherits(part, library, name):
            return resolve_name(f"c3g.models.importers.{reader}")
    return None
