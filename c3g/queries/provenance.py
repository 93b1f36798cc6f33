"""Notes how each result was made: with which model, rules, data and limits."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from c3g.arguments import NOT_ACTIONABLE, Limits, blaming_also, read_also
from c3g.causal.dtypes import ColumnTypes
from c3g.errors import C3GError
from c3g.models import digests
from c3g.models.targets import OWN_LABEL
from c3g.results.findings import Findings
from c3g.results.plain import plain_target
from c3g.results.provenance import Provenance, Result
from c3g.results.wording import Wording
from c3g.solve.binder import Binder
from c3g.solve.binding import GivenModel
from c3g.solve.bound_model import BoundModel
from c3g.solve.heuristic.oracle import filled
from c3g.solve.memo import memoized
from c3g.solve.query import Query

AnyResult = TypeVar("AnyResult", bound=Result)
PROBES = 200  # rows that a black box is known by

_structures: WeakKeyDictionary[GivenModel, str] = WeakKeyDictionary()


class Recorder:
    """For one Explainer."""

    def __init__(self, binder: Binder) -> None:
        self._binder = binder

    def findings(self, found: Findings, question: str, query: Query, limits: Limits, **more: Any) -> Findings:
        """`query` is as the user asked it, without drafted rules."""
        weights = None if limits.weights is None else dict(limits.weights.items()) or None
        given = self._binder.beside(read_also(limits.also)[0]).inputs.given

        def facts() -> dict[str, Any]:
            stated = {**_limits(query), "weights": weights, **more}
            return {"question": question, **self._setting(given, query.model), "limits": stated}

        return replace(found, provenance=_provenance(facts, given))

    def result(self, result: AnyResult, question: str, query: Query) -> AnyResult:
        """For a question that seeks no actions."""

        def facts() -> dict[str, Any]:
            target = None if query.target is OWN_LABEL else plain_target(query.target)
            limits = {"time_limit": query.time_limit, "work_limit": query.work_limit}
            setting = self._setting(self._binder.inputs.given, query.model)
            return {"question": question, **setting, "target": target, "limits": limits}

        return result.made(_provenance(facts, self._binder.inputs.given), Wording.of(query.causal))

    def setting(self, also: Sequence[Any]) -> dict[str, Any]:
        """The models, rules and data as they are now."""
        with blaming_also():
            binder = self._binder.beside(also)
        return self._setting(binder.inputs.given, None if binder.inputs.data is None else binder.bound_model)

    def _setting(self, given: Sequence[GivenModel], bound: BoundModel | None) -> dict[str, Any]:
        """`bound` is the first model. Only its data matters here."""
        if bound is not None and not len(bound.sample):
            bound = None
        model, *also = (_identity(each, bound) for each in given)
        return {
            "c3g": _version(),
            "model": model,
            **({"also": also} if also else {}),
            "rules": self._rules,
            "data": bound and _of_data(bound),
            "cost": self._binder.inputs.cost,
        }

    @cached_property
    def _rules(self) -> list[Mapping[str, str]]:
        """Each file, and each of the Explainer's keywords that stands for declarations."""
        inputs, keywords = self._binder.inputs, defaultdict(set)
        for each in inputs.keywords:
            keywords[str(each.source)].add((each.feature, each.arguments))
        named = [(rules.name, digests.of_text(str(rules))) for rules in inputs.rules]
        named += [(name, digests.digest(sorted(declared))) for name, declared in keywords.items()]
        return [{"name": name, "fingerprint": fingerprint} for name, fingerprint in named]


def _provenance(facts: Callable[[], dict[str, Any]], given: Sequence[GivenModel]) -> Provenance:
    """Worked out when first read. A black box that has been refitted by then gets no fingerprint."""
    snapshots = [each.imports.snapshot() for each in given]

    def as_it_was() -> dict[str, Any]:
        found = facts()
        for identity, snapshot in zip([found["model"], *found.get("also", ())], snapshots, strict=True):
            if identity["of"] == "outputs" and not snapshot.is_current():
                identity["fingerprint"] = None
        return found

    return Provenance(as_it_was)


@cache
def _version() -> str:
    from importlib.metadata import version  # which is slow to import

    return version("c3g")


def _limits(query: Query) -> dict[str, Any]:
    free = [f.name for f in query.features if all(d.source != NOT_ACTIONABLE for d in f.declarations)]
    return {
        "actionable": free if len(free) < len(query.features) else None,
        **{name: getattr(query, name) for name in ("max_changes", "max_cost", "time_limit", "work_limit")},
    }


def _identity(given: GivenModel, bound: BoundModel | None) -> dict[str, Any]:
    """A black box is asked afresh each time, since nothing else would show that it has changed."""
    name = given.written.name if given.written else given.usual.name
    if given.usual.form is not None:
        if given not in _structures:
            # The data's dtypes move thresholds. But a model that was fitted again cannot be read anew.
            plain = given.imports.for_types(ColumnTypes()) if given.imports.is_unchanged() else given.usual
            _structures[given] = digests.of_structure(
                given.usual if plain.form is None else plain, given.written
            )
        of = "partial structure" if given.usual.partly_known else "structure"
        return {"name": name, "fingerprint": _structures[given], "of": of}
    return {"name": name, "fingerprint": bound and _of_outputs(given, bound), "of": "outputs"}


def _of_outputs(given: GivenModel, model: BoundModel) -> str | None:
    probes = filled(model.sample[np.argsort(_row_hashes(model), kind="stable")[:PROBES]])
    try:
        return digests.of_outputs(given.usual, BoundModel(model.causal, given.usual).frame(probes))
    except C3GError:  # it refuses some row of the data
        return None


@memoized
def _of_data(model: BoundModel) -> str:
    """Of the columns that matter, whatever the order of the rows."""
    return digests.digest(np.sort(_row_hashes(model)))


@memoized
def _row_hashes(model: BoundModel) -> np.ndarray:
    hashes = np.zeros(len(model.sample), "<u8")
    for position in sorted(model.relevant, key=model.causal.names.__getitem__):
        column, categories = model.sample[:, position], model.causal.features[position].categories
        own = pd.util.hash_array(np.nan_to_num(column + 0.0, nan=np.inf))
        if categories:  # by their text, since their codes may depend on the order of the rows
            is_known, texts = column < len(categories), np.array(list(map(str, categories)), object)
            own[is_known] = pd.util.hash_array(texts)[column[is_known].astype(int)]
        hashes = pd.util.hash_array(hashes) ^ own
    return hashes
