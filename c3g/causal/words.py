"""What the rules call the features, their values and their groups, for people to read."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from c3g.causal.feature import Feature
from c3g.language.ground import Declaration
from c3g.language.text import clash
from c3g.language.values import write_name, write_value


@dataclass(frozen=True)
class Words:
    names: Mapping[str, str] = field(default_factory=dict)  # by feature
    values: Mapping[tuple[str, Any], str] = field(default_factory=dict)  # by feature and value
    units: Mapping[str, str] = field(default_factory=dict)  # by feature
    reasons: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # each reason's features

    @classmethod
    def of(cls, features: Iterable[Feature]) -> Words:
        names, values, units = dict[str, str](), dict[tuple[str, Any], str](), dict[str, str]()
        reasons: dict[str, tuple[str, ...]] = {}
        for feature in features:
            for each in _agreeing(feature.declared("name", "unit", "reason")):
                *value, text = each.arguments
                if each.kind == "reason":
                    reasons[str(text)] = (*reasons.get(str(text), ()), feature.name)
                elif value:
                    values[feature.name, value[0]] = str(text)
                else:
                    (names if each.kind == "name" else units)[feature.name] = str(text)
        return cls(names, values, units, reasons)


def _agreeing(declarations: Iterable[Declaration]) -> Iterable[Declaration]:
    """One for each thing that is given a text."""
    found: dict[tuple[Any, ...], Declaration] = {}
    for each in declarations:
        first = found.setdefault((each.kind, *each.arguments[:-1]), each)
        if first.arguments != each.arguments:
            subject = " = ".join([write_name(each.feature), *map(write_value, each.arguments[:-1])])
            raise clash(f"{subject} has two different {each.kind}s. Keep one.", each.source, first.source)
    return found.values()
