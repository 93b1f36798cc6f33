"""Which module reads each library's estimators. It is loaded only when such an estimator is met."""

from __future__ import annotations

from pkgutil import resolve_name
from typing import Any

from c3g.models.conversion.parsed import ParsedEstimator
from c3g.models.importers.boosters import BoosterAdapter
from c3g.models.libraries import known_library_of
from c3g.models.pipelines.transforms import DerivedColumn, Opaque

# Each is a BoosterAdapter, made from the booster or its wrapper.
ADAPTERS = {
    "xgboost": "c3g.models.importers.xgboost:XGBoostAdapter",
    "lightgbm": "c3g.models.importers.lightgbm:LightGBMAdapter",
    "interpret": "c3g.models.importers.interpret:EBMAdapter",
    "catboost": "c3g.models.importers.catboost:CatBoostAdapter",
}
# Each takes an estimator and its columns, and gives a ParsedEstimator or raises Opaque.
PARSERS = {
    "sklearn": "c3g.models.importers.sklearn:parse_sklearn",
    "imblearn": "c3g.models.importers.sklearn:parse_sklearn",
    "imodels": "c3g.models.importers.imodels:parse_imodels",
}


def adapter_of(estimator: Any) -> BoosterAdapter | None:
    name = ADAPTERS.get(known_library_of(estimator))
    return None if name is None else resolve_name(name)(estimator)


def parse_estimator(estimator: Any, columns: list[DerivedColumn]) -> ParsedEstimator:
    name = PARSERS.get(known_library_of(estimator))
    if name is None:
        raise Opaque(
            f"{type(estimator).__name__} is neither a tree model nor a linear model that c3g can read"
        )
    return resolve_name(name)(estimator, columns)
