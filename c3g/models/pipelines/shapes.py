"""What is known for certain of the steps that treat each column on its own. `probing.py` finds out the rest.

Samples can show what a step gives, but not that it has no surprise between them. That takes its shape.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from c3g.models.libraries import inherits
from c3g.models.pipelines.transforms import Opaque


class Levels(NamedTuple):
    """The step treats all values alike but these, and the missing ones."""

    known: Iterable[Any]
    complete: bool = True  # else it has met other categories too, and kept no record of them
    codes: tuple[Any, ...] = ()  # they mean "no record" or the like, so nobody can choose them


class Intervals(NamedTuple):
    """The step treats all numbers alike that lie between two neighbours among the edges and the codes."""

    edges: Iterable[float]
    codes: tuple[float, ...] = ()


# By column. A column that is not named is dropped or passed on, perhaps imputed or flagged where missing.
Shapes: TypeAlias = dict[Any, Levels | Intervals]


def shapes_of(step: Any) -> Shapes | None:
    """None for a step of no known family."""
    for library, classes, read in _FAMILIES:
        if any(inherits(step, library, name) for name in classes.split()):
            return read(step)
    return None


def input_names(step: Any) -> list[Any] | None:
    """The names by which the step finds its columns. None if it takes them by position."""
    names = getattr(step, "feature_names_in_", getattr(step, "variable_names", None))
    return None if names is None else list(names)


def _sklearn_encoder(step: Any) -> Shapes:
    names = input_names(step) or range(step.n_features_in_)
    return {name: Levels(known.tolist()) for name, known in zip(names, step.categories_, strict=True)}


def _category_encoder(step: Any) -> Shapes:
    if getattr(step, "composite_members_", None) or callable(step.handle_unknown):
        raise Opaque(f"its {type(step).__name__} joins columns, or has a function for unknown values")
    mapping = getattr(step, "ordinal_encoder", step).mapping or {}
    if isinstance(mapping, list):
        mapping = {each["col"]: each["mapping"] for each in mapping}
    shapes: Shapes = {}
    for name, table in mapping.items():
        known = list(table if isinstance(table, dict) else table.index)
        lumps = getattr(step, "min_group_lumping_", {}).get(name, {})  # rare levels, and their group's name
        shapes[name] = Levels([*known, *lumps], codes=tuple(set(lumps.values())))
    return shapes


def _feature_engine_encoder(step: Any) -> Shapes:
    """Those that keep a list, and not a table, leave the rare or dropped categories out of it."""
    return {name: Levels(known, isinstance(known, dict)) for name, known in step.encoder_dict_.items()}


def _feature_engine_discretiser(step: Any) -> Shapes:
    shapes: Shapes = {}
    for name, binner in step.binner_dict_.items():
        if hasattr(binner, "best_estimator_"):  # a tree, which rounds its input to float32
            cuts = binner.best_estimator_.tree_.threshold.astype(np.float32)
            sides = np.nextafter(cuts, np.float32(-np.inf)), np.nextafter(cuts, np.float32(np.inf))
            binner = np.concatenate([(cuts.astype(float) + side) / 2 for side in sides])
        shapes[name] = Intervals(binner)
    return shapes


def _binning_process(step: Any) -> Shapes:
    shapes: Shapes = {}
    for name in step.get_support(names=True).tolist():
        binning = step.get_binned_variable(name)
        if not inherits(binning, "optbinning", "OptimalBinning"):
            raise Opaque(f"its {type(binning).__name__} is not constant within the bins of column {name!r}")
        codes = _special_codes(binning.special_codes)
        if binning.dtype == "numerical":
            numbers = tuple(float(code) for code in codes if not isinstance(code, str))
            shapes[name] = Intervals(binning.splits, numbers)
        else:
            shapes[name] = Levels([level for group in binning.splits for level in group], codes=codes)
    return shapes


def _special_codes(given: Any) -> tuple[Any, ...]:
    """optbinning takes a list, or a dict of codes and of lists of them."""
    groups = given.values() if isinstance(given, dict) else [[] if given is None else given]
    return tuple(code for group in groups for code in np.array(group, object).ravel().tolist())


_FAMILIES: list[tuple[str, str, Callable[[Any], Shapes]]] = [
    ("sklearn", "OrdinalEncoder TargetEncoder", _sklearn_encoder),
    (
        "category_encoders",
        "BaseContrastEncoder BaseNEncoder CatBoostEncoder CountEncoder CountTargetEncoder GLMMEncoder "
        "JamesSteinEncoder LeaveOneOutEncoder MEstimateEncoder OneHotEncoder OrdinalEncoder QuantileEncoder "
        "RankHotEncoder TargetEncoder WOEEncoder",
        _category_encoder,
    ),
    (
        "feature_engine",
        "CountFrequencyEncoder DecisionTreeEncoder MeanEncoder OneHotEncoder OrdinalEncoder RareLabelEncoder "
        "WoEEncoder",
        _feature_engine_encoder,
    ),
    ("feature_engine", "BaseDiscretiser DecisionTreeDiscretiser", _feature_engine_discretiser),
    (
        "feature_engine",
        "AddMissingIndicator ArbitraryNumberImputer CategoricalImputer EndTailImputer MeanMedianImputer "
        "BaseSelector",
        lambda step: {},
    ),
    ("optbinning", "BinningProcess", _binning_process),
]
