"""Levers: things to do that are no column, such as waiting. Each is a feature that starts at 0, or false."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from c3g.language.ground import Declaration
from c3g.language.text import clash
from c3g.language.values import write_name

FOR_COLUMNS = ("categories", "ordered", "categorical", "special", "fillable", "one_hot")


def domain_of(lever: Declaration) -> Declaration:
    if lever.arguments:
        return Declaration("range", lever.feature, lever.arguments, lever.source)
    return Declaration("categories", lever.feature, (False, True), lever.source)


def check_levers(declarations: Iterable[Declaration]) -> None:
    """Each lever is declared in one way, and nothing else declares its values."""
    declarations = list(declarations)
    levers = {each.feature: each for each in reversed(declarations) if each.kind == "lever"}
    for each in declarations:
        if (lever := levers.get(each.feature)) and each.source != lever.source:
            name = write_name(each.feature)
            if each.kind == "lever" and each.arguments != lever.arguments:
                raise clash(f"The lever {name} is declared in two ways. Keep one.", each.source, lever.source)
            if each.kind in FOR_COLUMNS:
                fault = f"{name} is a lever, which is a number or else true or false. Remove {each.kind}."
                raise clash(fault, each.source, lever.source)


def refuse_as_columns(levers: Iterable[Declaration], columns: Collection[str], holder: str) -> None:
    for lever in levers:
        if lever.feature in columns:
            name = write_name(lever.feature)
            fault = f"A lever is no column, but {holder} has the column {name}. Rename one of the two."
            raise clash(fault, lever.source)
