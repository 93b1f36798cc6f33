"""One step of a plan."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal, NamedTuple, TypeAlias

from c3g.results.changes import Change
from c3g.results.plain import plain
from c3g.results.regions import Region
from c3g.results.wording import Wording, listed, sentence

MOST_ON_A_LINE = 2  # actions
Way: TypeAlias = Literal["raise", "lower", "change", "fill", "keep"]


class Move(NamedTuple):
    """A change that a person is told of."""

    change: Change
    way: Way


@dataclass(frozen=True)
class Step:
    """Actions that are taken together, and what follows. Each Change starts where the last step left off."""

    actions: tuple[Change, ...]
    effects: tuple[Change, ...]
    cost: float  # what this step adds, charges included
    outcome: Any  # once it is taken
    doing: tuple[str, ...] = field(repr=False)  # a phrase for each action
    following: tuple[str, ...] = field(repr=False)  # sentences on the effects
    moves: tuple[Move, ...] = field(repr=False)  # what those phrases and sentences are about
    wording: Wording = field(repr=False)

    def lines(self, region: Region | None = None) -> list[str]:
        """The sentence that says what to do, then those that say what follows."""
        phrases = []
        for action, phrase in zip(self.actions, self.doing, strict=True):
            values, write = (
                region[action.feature] if region else None,
                partial(self.wording.value, action.feature),
            )
            # Where even no action would work, this one only makes a later one cheaper.
            others = values.besides(action.after, write) if values and action.settled not in values else ""
            phrases.append(f"{phrase} ({others})" if others else phrase)
        if len(phrases) > MOST_ON_A_LINE:
            return ["Together:", *map(sentence, phrases), *self.following]
        return [sentence(("together, " if len(phrases) > 1 else "") + listed(phrases)), *self.following]

    def to_dict(self) -> dict[str, Any]:
        named = {name: getattr(self, name) for name in ("actions", "effects", "cost", "outcome")}
        return plain({**named, "text": str(self)})

    def __str__(self) -> str:
        return " ".join(self.lines())
