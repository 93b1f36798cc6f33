"""Pairs of a refused and an accepted region, listed as they are asked for."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count, islice
from typing import Any, overload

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
        return self.told(spoken)

    def told(self, write: Callable[[Any], str]) -> str:
        return write(self.low) if self.low == self.high else f"[{write(self.low)}, {write(self.high)}]"


@dataclass(frozen=True)
class OneOf:
    values: tuple[Any, ...]
    others: tuple[Any, ...]  # the feature's other categories

    def __contains__(self, value: Any) -> bool:
        return value in self.values

    def to_dict(self) -> dict[str, Any]:
        return plain({"values": self.values})

    def __str__(self) -> str:
        return self.told(spoken)

    def told(self, write: Callable[[Any], str]) -> str:
        if len(self.others) + 1 >= len(self.values) and self.others:
            return _set(self.values, write)
        return f"anything but {_set(self.others, write)}" if self.others else "anything"


@dataclass(frozen=True, repr=False)
class Pair(Result):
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

    def to_dict(self) -> dict[str, Any]:
        return as_record(vars(self), None)

    def __str__(self) -> str:
        changes, kept = [], []
        for feature, refused in self.refused.items():
            name, write = self.wording.name(feature), partial(self.wording.value, feature)
            if feature in self.changed:
                accepted = self.accepted[feature].told(write)
                changes.append(f"{name} from {refused.told(write)} to {accepted}{self._by(feature)}")
            else:
                kept.append(f"{name} is {refused.told(write)}")
        where = f", where {', '.join(kept)}" if kept else ""
        return f"{self.outcome} -> {self.new_outcome}: change {', and '.join(changes)}{where}."

    __repr__ = __str__

    def _by(self, name: str) -> str:
        if name not in self.by:
            return ""
        by, unit = self.by[name], " ranks" if isinstance(self.refused[name], OneOf) else ""
        way = "" if by.low < 0 < by.high else "up " if by.low > 0 else "down "
        size = Span(-by.high, -by.low) if way == "down " else by
        return f" ({way}by {size.told(spoken if unit else partial(self.wording.amount, name))}{unit})"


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
                self._found.append(pair.made(None, self.wording))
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


def _set(values: tuple[Any, ...], write: Callable[[Any], str]) -> str:
    return write(values[0]) if len(values) == 1 else "{" + ", ".join(map(write, values)) + "}"
