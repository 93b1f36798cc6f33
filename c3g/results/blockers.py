"""What stands between a row and its target."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, Literal, TypeAlias, TypeVar

from c3g.causal.feature import Feature
from c3g.causal.intervention import MISSING_STAYS, OUTSIDE_THE_DATA
from c3g.language.ground import Source
from c3g.results.changes import Change
from c3g.results.plain import plain
from c3g.results.provenance import Result
from c3g.results.safety import COMMON_SENSE
from c3g.results.wording import COLUMN_NAMES, Wording, indented, listed, rounded, spoken

Lifted = TypeVar("Lifted")  # the class of the answer, which itself has Blockers
Cause: TypeAlias = Literal["rules", "effects", "model", "unknown"]

WITHOUT_BLOCKERS = {
    "effects": "The effects alone rule it out: lifting every declaration, constraint and limit does not help",
    "model": "The model alone rules it out: no number or known category would do, even without any limit",
    "unknown": "What stands in the way was not found within the time limit",
}
NONE_FOUND = {
    "effects": "Lifting every declaration, constraint and limit did not help, but lifting the effects would",
    "model": "No values that were tried would do, even without any rule or limit",
}
MISREAD = "The model's own `predict` has since contradicted c3g's reading of it, so ask again"
NO_SUCH_CHANGE = "There is no such change, even without any rule or limit"
DECLARED = {
    "immutable": "never changes",
    "indirect": "changes only as an effect",
    "increasing": "may only rise",
    "decreasing": "may only fall",
    "actionable": "may not be acted on",
    "missing": "is missing, and is not declared fillable",
}


@dataclass(frozen=True)
class Blocker:
    """`kind` is a declaration's name, "constraint", "actionable", "max_changes", "max_cost", "also",
    "data" or "missing".
    """

    kind: str
    feature: str | None
    source: Source | None  # None where nobody stated it
    text: str

    def to_dict(self) -> dict[str, Any]:
        return plain(vars(self))

    def __str__(self) -> str:
        return f"{self.text} ({self.source})" if self.source else self.text


@dataclass(frozen=True)
class Closest:
    """The prediction or probability nearest to the target that allowed changes were found to give."""

    outcome: float
    changes: tuple[Change, ...]  # that give it; none where the row is best as it stands
    proved: bool  # that no allowed change comes closer, to 1e-5

    def to_dict(self) -> dict[str, Any]:
        return plain(vars(self))

    def __str__(self) -> str:
        return self.told(COLUMN_NAMES)

    def told(self, wording: Wording) -> str:
        if not self.changes and self.proved:
            return "No allowed change comes closer (proved)."
        if not self.changes:
            return "No change was found that comes closer."
        moves = [
            f"{wording.name(each.feature)} at {wording.value(each.feature, each.after)}"
            for each in self.changes
            if each.kind == "direct"
        ]
        best = "that can be reached" if self.proved else "that was found"
        proof = "proved" if self.proved else "there may be a closer one"
        return f"The closest {best} is {rounded(self.outcome)} ({proof}), with {listed(moves)}."


@dataclass(frozen=True, repr=False)
class Blockers(Result, Generic[Lifted]):
    """A sequence of Blocker. Lifting them all gives `answer`.

    `cause` is "rules" where there are any. Otherwise it says whether the effects or the model alone rule out
    the target, or that this is unknown; and it is None for a row that is not infeasible.
    """

    cause: Cause | None = None
    items: tuple[Blocker, ...] = ()
    answer: Lifted | None = None
    minimal: bool = True  # whether it is proved that none of them can be left out
    widths: int | None = None  # where not every number could be tried: how far beyond their ranges some were
    semifactual: bool = False
    closest: Closest | None = None  # for a Between or a Probability, with nothing lifted
    misread: bool = False  # whether the model has contradicted the reading on which the status rests

    def __len__(self) -> int:
        return len(self.items)

    def __iter__(self) -> Iterator[Blocker]:
        return iter(self.items)

    def __getitem__(self, position: int) -> Blocker:
        return self.items[position]

    def to_dict(self) -> dict[str, Any]:
        return plain(
            {
                name: getattr(self, name)
                for name in ("cause", "items", "minimal", "widths", "closest", "answer")
            }
        )

    def __str__(self) -> str:
        if self.misread:
            return f"{MISREAD}."
        lines = [self.closest.told(self.wording)] if self.closest else []
        if self.cause is None:
            return "\n".join(lines) or "Nothing is known to stand in the way."
        if self.cause != "rules":
            return "\n".join([*lines, f"{self._verdict(self.cause)}."])
        doubt = "" if self.minimal else " (time ran out, so lifting fewer may be enough)"
        lines += [f"In the way{doubt}:", *indented(f"- {blocker}." for blocker in self)]
        lines.append(f"With {'that' if len(self) == 1 else 'those'} lifted:")
        return "\n".join([*lines, *indented(str(self.answer).splitlines())])

    def _verdict(self, cause: str) -> str:
        if self.widths:
            tried = f"numbers were tried in steps, up to {self.widths:,} widths beyond their ranges"
            return f"{NONE_FOUND[cause]} ({tried})"
        # A semifactual can also fail because a value is at the top of its order.
        return NO_SUCH_CHANGE if self.semifactual and cause == "model" else WITHOUT_BLOCKERS[cause]

    __repr__ = __str__


def on_feature(
    kind: str, feature: Feature, source: Source | None, arguments: tuple[Any, ...] = ()
) -> Blocker:
    wording = Wording.of_features([feature])
    amount = partial(wording.amount, feature.name)
    match kind:
        case "range":
            text = f"must end between {amount(arguments[0])} and {amount(arguments[1])}"
        case "step":
            text = f"moves in steps of {amount(arguments[0])}"
        case "categories":
            text = f"can only be set to {listed(map(partial(wording.value, feature.name), arguments), 'or')}"
        case "missing" if feature.special:
            text = "is missing or holds a special code, and is not declared fillable"
        case "indirect" if source and source.file == COMMON_SENSE:
            text = "is left alone, since it has no clear trend"
        case "data":
            text = f"is kept to {OUTSIDE_THE_DATA}"
            if feature.categories is None:
                text += f", {amount(feature.span[0])} to {amount(feature.span[1])}"
        case _:
            text = DECLARED[kind]
    return Blocker(kind, feature.name, source, f"{wording.name(feature.name)} {text}")


def on_constraint(source: Source) -> Blocker:
    return Blocker("constraint", None, source, f"the constraint `{source.text}`")


def on_other_model(name: str, target: object) -> Blocker:
    return Blocker("also", None, Source("also="), f"the {name} must give {target}")


def on_max_changes(most: int) -> Blocker:
    text = f"at most {most} {'action is' if most == 1 else 'actions are'} allowed"
    return Blocker("max_changes", None, Source("max_changes="), text)


def on_max_cost(most: float) -> Blocker:
    return Blocker("max_cost", None, Source("max_cost="), f"the cost may be at most {spoken(most)}")


def breach(source: Source, wording: Wording = COLUMN_NAMES) -> str:
    """A rule that given actions break."""
    if source.line:
        return f"`{source.text}` ({source})"
    if source.file == OUTSIDE_THE_DATA:
        return f"{wording.name(source.text)} is kept to {OUTSIDE_THE_DATA}, in their range and their steps"
    if source.file == MISSING_STAYS:
        return f"{wording.name(source.text)} is missing or holds a special code, and is not declared fillable"
    return str(source)
