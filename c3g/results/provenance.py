"""How a result was made, and the checksums that show whether its stored form has been edited."""

from __future__ import annotations

import json
import zlib
from collections.abc import Callable, Mapping
from copy import copy
from functools import cached_property
from typing import Any, Self

from c3g.results.plain import plain
from c3g.results.wording import COLUMN_NAMES, Wording

_as_text = json.JSONEncoder(sort_keys=True, check_circular=False, separators=(",", ":"), default=str).encode


class Provenance:
    """It is worked out when it is first read. A pickle holds only the outcome, and neither model nor data."""

    def __init__(self, work_out: Callable[[], Mapping[str, Any]]) -> None:
        self._work_out = work_out

    @cached_property
    def facts(self) -> dict[str, Any]:
        return plain(self._work_out())

    @cached_property
    def own_checksum(self) -> str:
        return checksum(self.facts)

    def __getstate__(self) -> dict[str, Any]:
        return {"facts": self.facts}


class Result:
    """What the Explainer adds to a result before it returns it."""

    provenance: Provenance | None = None
    wording = COLUMN_NAMES

    def made(self, provenance: Provenance | None, wording: Wording) -> Self:
        result = copy(self)
        vars(result).update(provenance=provenance, wording=wording)  # frozen ones too
        return result


def as_record(parts: Mapping[str, Any], provenance: Provenance | None) -> dict[str, Any]:
    """The parts as plain JSON. One result within another has no provenance of its own."""
    record = plain({key: part for key, part in parts.items() if key not in ("provenance", "wording")})
    if provenance is not None:
        checksums = {key: checksum(part) for key, part in record.items()}
        checksums["provenance"] = provenance.own_checksum
        record["provenance"] = {**plain(provenance.facts), "checksums": checksums}
    return record


def edited_parts(record: Mapping[str, Any]) -> list[str]:
    """Keys that were added to the record, such as the user's own identifier, do not count."""
    facts = dict(record["provenance"])
    checksums, parts = facts.pop("checksums"), {**record, "provenance": facts}
    return [key for key, old in checksums.items() if key not in parts or checksum(parts[key]) != old]


def checksum(part: Any) -> str:
    """It survives what a database may do to JSON: reorder the keys, and write 2.0 as 2."""
    if type(part) in (dict, list) and part:
        text = _as_text(part).replace(".0,", ",").replace(".0}", "}").replace(".0]", "]")
    else:  # most parts are single values, for which this is much quicker
        text = f'"{part}"' if type(part) is str else repr(part).removesuffix(".0")
    return f"{zlib.crc32(text.encode(errors='surrogatepass')):08x}"
