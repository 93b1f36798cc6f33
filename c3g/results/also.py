"""A further model that an answer must satisfy."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from c3g.models.targets import Labels, Target
from c3g.results.plain import plain, plain_target
from c3g.results.wording import rounded


@dataclass(frozen=True)
class OtherModel:
    """One pair of `also=`, and what that model's own `predict` says of the answer."""

    name: str
    target: Target
    outcome: Any  # None without an answer

    def to_dict(self) -> dict[str, Any]:
        return plain({"model": self.name, "target": plain_target(self.target), "outcome": self.outcome})

    def __str__(self) -> str:
        if self.outcome is None:
            return f"The {self.name} must also give {self.target}."
        if isinstance(self.target, Labels):
            return f"The {self.name} also gives {self.outcome}, as asked."
        return f"The {self.name} also gives {self.target}, as asked ({rounded(self.outcome)})."
