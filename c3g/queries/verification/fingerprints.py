"""Compares what a record says of how it was made with the Explainer in hand."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from c3g.results.provenance import edited_parts
from c3g.results.verification import Verification
from c3g.results.wording import capital, listed

UNRECORDED = "whether the model, the rules and the record are unchanged, as it does not say how it was made."


def check_fingerprints(record: Mapping[str, Any], now: Mapping[str, Any], found: Verification) -> None:
    if "provenance" not in record:
        found.unchecked.append(UNRECORDED)
        return
    then = record["provenance"]
    models = zip([then["model"], *then.get("also", ())], [now["model"], *now.get("also", ())], strict=False)
    for place, (old, new) in enumerate(models):
        what = "the model" if place == 0 else f"model {place} of `also`"
        if reason := _why_incomparable(old, new, then["data"] == now["data"]):
            found.unchecked.append(f"whether {what} is the same, as {reason}.")
            continue
        found.note(
            "model", None if old["fingerprint"] == new["fingerprint"] else _changed(what, old, new, then, now)
        )
        if new["of"] == "outputs" and found.checks["model"]:
            found.unchecked.append(f"the inside of {what}, a black box, which is known only by its outputs.")
    found.note("rules", *_changed_rules(then["rules"], now["rules"]))
    if then["cost"] != now["cost"]:
        found.note("rules", f"The record was made with cost={then['cost']!r}, not {now['cost']!r}.")
    if then["data"] != now["data"]:
        found.unchecked.append("what rests on the `data`, which has changed. It sets the scale of costs too.")
    edited = listed(f"`{key}`" for key in edited_parts(record))
    found.note("unedited", f"The record has been edited: {edited}." if edited else None)


def _why_incomparable(old: Mapping[str, Any], new: Mapping[str, Any], has_same_data: bool) -> str:
    if old["of"] == new["of"] == "outputs" and not (
        has_same_data and old["fingerprint"] and new["fingerprint"]
    ):
        return "a black box is known only by its outputs on the `data` that the record was made with"
    is_read_alike = old["of"] == new["of"] != "partial structure" or old["fingerprint"] == new["fingerprint"]
    if old["name"] == new["name"] and not (has_same_data or is_read_alike):
        return "how much of it c3g can read depends on the categories in the `data`"
    return ""


def _changed(
    what: str, old: Mapping[str, Any], new: Mapping[str, Any], then: Mapping[str, Any], now: Mapping[str, Any]
) -> str:
    was, is_now = (f"{each['name']} {each['fingerprint'] or ''}".strip() for each in (old, new))
    doubt = f" Or else c3g {now['c3g']} reads it otherwise than {then['c3g']}." * (then["c3g"] != now["c3g"])
    return f"{capital(what)} has changed: it was {was}, and is {is_now}.{doubt}"


def _changed_rules(then: Sequence[Mapping[str, str]], now: Sequence[Mapping[str, str]]) -> Iterator[str]:
    """A file may have another name now."""
    gone, new = _only_in(then, now), _only_in(now, then)
    for name in dict.fromkeys([*gone, *new]):
        if name in gone and name in new:
            yield f"The rules in {name} have changed."
        else:
            yield f"The record was made {'with' if name in gone else 'without'} the rules in {name}."


def _only_in(these: Sequence[Mapping[str, str]], those: Sequence[Mapping[str, str]]) -> list[str]:
    known = {each["fingerprint"] for each in those}
    return [each["name"] for each in these if each["fingerprint"] not in known]
