"""Why a state has its outcome, as a tree of sentences."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from c3g.results.provenance import Result, as_record


@dataclass(frozen=True)
class Reason:
    text: str
    parts: tuple[Reason, ...] = ()
    holds: bool = True  # whether the rule or test that it speaks of holds
    rule: str | None = None  # the file and line of a model's rule
    feature: str | None = None  # where it is about one value

    def lines(self) -> Iterator[str]:
        yield self.text + (":" if self.parts else ".")
        for part in self.parts:
            yield from (f"  {line}" for line in part.lines())

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "parts": [part.to_dict() for part in self.parts]}


@dataclass(frozen=True, repr=False)
class Reasons(Result):
    """`values` are those that the reasons rest on. Together they force the outcome."""

    outcome: Any
    text: str
    parts: tuple[Reason, ...]
    values: Mapping[str, Any]
    minimal: bool | None = None  # whether each of `values` is proved to be needed; None for a rule model

    def to_dict(self) -> dict[str, Any]:
        return as_record(vars(self), self.provenance)

    def __str__(self) -> str:
        doubt = ["Time ran out, so fewer of these values may be enough."] if self.minimal is False else []
        return "\n".join([*Reason(self.text, self.parts).lines(), *doubt])

    __repr__ = __str__
