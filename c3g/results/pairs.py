"""Pairs of a refused and an accepted region, listed as they are asked for."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count, islice
from typing import Any, NamedTuple, overload

from c3g.errors import C3GError
from c3g.results.plain import plain
from c3g.results.provenance import Result, as_record
from c3g.results.wording import spoken

SHOWN = 5


@dataclass(frozen=True)
class Span:
    """The numbers from `low` to `high`, ends included."""

    low: float
    high: float

    def __contains__(self, value: Any) -> bool:
        return bool(self.low <= value <= self.high)

    def to_dict(self) -> dict[str, Any]:
        return plain(vars(self))

    def __str__(self) -> str:
        return spoken(self.low) if self.low == self.high else f"[{spoken(self.low)}, {spoken(self.high)}]"


@dataclass(frozen=True)
class OneOf:
    values: tuple[Any, ...]
    others: tuple[Any, ...]  # the feature's other categories

    def __contains__(self, value: Any) -> bool:
        return value in self.values

    def to_dict(self) -> dict[str, Any]:
        return plain({"values": self.values})

    def __str__(self) -> str:
        if len(self.others) + 1 >= len(self.values) and self.others:
            return _set(self.values)
        return f"anything but {_set(self.others)}" if self.others else "anything"


class Pair(NamedTuple):
    """Anybody in `refused` reaches `accepted`, within the rules, by changing just the features in `changed`.

    A feature that is not named may have any value, and keeps it.
    """

    refused: dict[str, Span | OneOf]
    accepted: dict[str, Span | OneOf]
    changed: tuple[str, ...]
    by: dict[
        str, Span
    ]  # limits on a change itself, where the regions do not imply them; in ranks for a category
    outcome: Any
    new_outcome: Any

    def __str__(self) -> str:
        changes = ", and ".join(
            f"{name} from {self.refused[name]} to {self.accepted[name]}{self._by(name)}"
            for name in self.changed
        )
        kept = ", ".join(f"{name} is {v}" for name, v in self.refused.items() if name not in self.changed)
        return f"{self.outcome} -> {self.new_outcome}: change {changes}{f', where {kept}' if kept else ''}."

    def __repr__(self) -> str:
        return str(self)

    def _by(self, name: str) -> str:
        if name not in self.by:
            return ""
        by, unit = self.by[name], " ranks" if isinstance(self.refused[name], OneOf) else ""
        if by.low < 0 < by.high:
            return f" (by {by}{unit})"
        return f" (up by {by}{unit})" if by.low > 0 else f" (down by {Span(-by.high, -by.low)}{unit})"


class Pairs(Result):
    """A lazy listing, fewest changed features first. Iterate over it, or take `pairs[0]` or `pairs[:10]`.

    The regions may overlap, and together they hold every pair of states. The whole listing can be very long.
    """

    def __init__(self, listing: Callable[[], Iterator[Pair]]) -> None:
        self._listing = listing
        self._found: list[Pair] = []
        self._rest: Iterator[Pair] | None = None

    def __iter__(self) -> Iterator[Pair]:
        for place in count():
            if place == len(self._found):
                # An interrupted or unpickled listing starts again, and skips what is known.
                rest, self._rest = self._rest or islice(self._listing(), place, None), None
                pair = next(rest, None)
                self._rest = rest
                if pair is None:
                    return
                self._found.append(pair)
            yield self._found[place]

    @overload
    def __getitem__(self, place: int) -> Pair: ...

    @overload
    def __getitem__(self, place: slice) -> list[Pair]: ...

    def __getitem__(self, place: int | slice) -> Pair | list[Pair]:
        ends = (place.start or 0, place.stop or 0, place.step or 1) if isinstance(place, slice) else (place,)
        if min(ends) < 0:
            raise C3GError(
                "Pairs are found as they are asked for, so count from the start, or use list(pairs)."
            )
        return list(islice(self, place.stop if isinstance(place, slice) else place + 1))[place]

    def __bool__(self) -> bool:
        return bool(self[:1])

    def to_dict(self, limit: int | None = 100) -> dict[str, Any]:
        """The first `limit` pairs, and whether those are all."""
        pairs = self[: None if limit is None else limit + 1]
        parts = {"pairs": pairs[:limit], "complete": limit is None or len(pairs) <= limit}
        return as_record(parts, self.provenance)

    def __str__(self) -> str:
        pairs = self[: SHOWN + 1]
        lines = [f"{place}. {pair}" for place, pair in enumerate(pairs[:SHOWN], start=1)]
        more = ["There are more: iterate, or take a slice."] if len(pairs) > SHOWN else []
        return "\n".join([*lines, *more]) or "There is no such pair."

    __repr__ = __str__

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_rest": None}


def _set(values: tuple[Any, ...]) -> str:
    return spoken(values[0]) if len(values) == 1 else "{" + ", ".join(map(spoken, values)) + "}"
