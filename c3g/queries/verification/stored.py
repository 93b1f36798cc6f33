"""Reads the plain JSON of `to_dict` back."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple, get_args

import numpy as np

from c3g.arguments import Limits
from c3g.errors import C3GError
from c3g.models.targets import Between, Labels, Probability, Target
from c3g.results.plain import FORMAT
from c3g.solve.query import Aim

LIMITS = ("actionable", "max_changes", "time_limit", "work_limit", "weights", "max_cost")
PROVED = ("optimal", "infeasible")
FOUND = ("optimal", "feasible", "already")


class StoredQuestion(NamedTuple):
    """Released records do not say what their limits were."""

    target: Target
    aim: Aim
    subject: str | None
    limits: Limits
    also: tuple[Target, ...]
    has_common_sense: bool
    can_prove_again: bool


class StoredAnswer(NamedTuple):
    question: StoredQuestion
    row: dict[str, Any]
    status: str
    outcome: Any
    actions: dict[str, Any]
    state: dict[str, Any]
    new_outcome: Any
    cost: float | None
    stability: float | None
    survival: float | None


def records_in(given: Any) -> list[Mapping[str, Any]] | None:
    """None for a single record."""
    many = given.get("answers") if isinstance(given, Mapping) and "provenance" not in given else given
    if not isinstance(many, list | tuple):
        _check_is_record(given)
        return None
    if not many:
        raise C3GError("`record` is empty, so there is nothing to verify.")
    for record in many:
        _check_is_record(record)
    return list(many)


def is_answer(record: Mapping[str, Any]) -> bool:
    return "format" in record and "status" in record and "original" in record


def read_answer(record: Mapping[str, Any]) -> StoredAnswer:
    """Raises a built-in error where a part is missing or of the wrong kind."""
    provenance, status = record.get("provenance", {}), record["status"]
    stated = provenance.get("limits", {})
    question = StoredQuestion(
        _target(record["target"]),
        record["aim"],
        record["subject"],
        Limits(**{name: stated.get(name) for name in LIMITS}),
        tuple(_target(other["target"]) for other in record.get("also", ())),
        has_common_sense=stated.get("common_sense", "stability" in record),
        can_prove_again=provenance.get("question") == "counterfactual" and status in PROVED,
    )
    if status not in (*FOUND, "infeasible", "unknown") or question.aim not in get_args(Aim):
        raise ValueError(status)
    row = dict(record["original"])
    for name, dtype in record.get("dtypes", {}).items():
        row[name] = {"float32": np.float32, "float16": np.float16}[dtype](
            np.nan if row[name] is None else row[name]
        )
    return StoredAnswer(
        question,
        row,
        status,
        record["outcome"],
        {change["feature"]: change["after"] for change in record["changes"] if change["kind"] == "direct"},
        dict(record["state"]) if status in FOUND else {},
        record["new_outcome"],
        float(record["cost"]) if status in FOUND else None,
        *(None if record.get(name) is None else float(record[name]) for name in ("stability", "survival")),
    )


def _target(stored: Mapping[str, Any]) -> Target:
    if stored["kind"] == "labels":
        return Labels(tuple(dict.fromkeys(stored["labels"])), bool(stored["others"]))  # a label is hashable
    if stored["kind"] == "between":
        return Between(stored["lo"], stored["hi"])
    return Probability(stored["label"], stored["at_least"], stored["at_most"])


def _check_is_record(record: Any) -> None:
    if not isinstance(record, Mapping):
        raise C3GError(f"`record` must be the dict that `to_dict` gives, not {type(record).__name__}.")
    if not ("provenance" in record or is_answer(record)):
        raise C3GError(
            "`record` is no plan, counterfactual or semifactual, and does not say how it was made."
        )
    if record.get("format", FORMAT) != FORMAT:
        raise C3GError(f"`record` has the format {record['format']!r}, and this c3g reads format {FORMAT}.")
