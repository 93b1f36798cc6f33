"""From stored records to a Verification of each. Those that pose one question are checked together."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple

import pandas as pd

from c3g.arguments import Limits
from c3g.causal.records import Record
from c3g.causal.rows import Rows, records_frame
from c3g.errors import C3GError
from c3g.queries.provenance import Recorder
from c3g.queries.verification.fingerprints import check_fingerprints
from c3g.queries.verification.replay import prove_again, replay
from c3g.queries.verification.stored import PROVED, StoredAnswer, is_answer, read_answer, records_in
from c3g.results.plain import plain
from c3g.results.verification import Verification, Verifications
from c3g.solve.batch import Batch
from c3g.solve.binder import Binder
from c3g.solve.query import Aim

MALFORMED = (KeyError, TypeError, ValueError, AttributeError)
UNREADABLE = "The record cannot be read: a part is missing, or is of the wrong kind."


class Case(NamedTuple):
    answer: StoredAnswer
    row: Record
    has_same_data: bool
    found: Verification


class Verifier:
    """For one call. `ask` poses a question, and `also` has the further models for records that name some."""

    def __init__(
        self,
        binder: Binder,
        recorder: Recorder,
        ask: Callable[[Rows, Any, Limits, Aim, str | None], Batch],
        also: Any,
    ) -> None:
        if not isinstance(also, list | tuple | None):
            raise C3GError(
                "`also` takes a list of the further models, in the order that the record has them."
            )
        self._binder, self._ask = binder, ask
        self._also = [each[0] if isinstance(each, tuple | list) else each for each in also or ()]
        self._setting = cache(lambda further: recorder.setting(self._also[:further]))

    def verify(self, given: Any) -> Verification | Verifications:
        many = records_in(given)
        found, groups = [], defaultdict[Hashable, list[Case]](list)
        for record in many or [given]:
            found.append(Verification())
            if case := self._opened(record, found[-1]):
                groups[repr(case.answer.question), case.has_same_data, case.row.types.key].append(case)
        for cases in groups.values():
            self._check(cases)
        return found[0] if many is None else Verifications(found)

    def _opened(self, record: Mapping[str, Any], found: Verification) -> Case | None:
        """Compares the fingerprints, and reads what is to be worked out again."""
        further = record.get("also")
        now = self._setting(len(further) if isinstance(further, list) else 0)
        try:
            check_fingerprints(record, now, found)
            if not is_answer(record):
                found.unchecked.append("what it says, as only plans and other searches are worked out again.")
                return None
            answer = self._with_own_categories(read_answer(record))
            has_same_data = "provenance" in record and record["provenance"]["data"] == now["data"]
            return Case(answer, self._binder.record(answer.row), has_same_data, found)
        except MALFORMED:
            found.note("unedited", UNREADABLE)
            return None

    def _check(self, cases: list[Case]) -> None:
        """Where some record cannot be worked out, halving finds it."""
        try:
            self._work_out(cases)
        except C3GError as error:
            if len(cases) == 1:
                cases[0].found.note("valid", f"The answer cannot be worked out again. {error.message}")
            else:
                self._check(cases[: len(cases) // 2])
                self._check(cases[len(cases) // 2 :])

    def _work_out(self, cases: list[Case]) -> None:
        question, has_same_data = cases[0].answer.question, cases[0].has_same_data
        answers, found = [case.answer for case in cases], [case.found for case in cases]
        has_every_model = len(self._also) >= len(question.also)
        limits = question.limits._replace(also=list(zip(self._also, question.also, strict=False)))
        batch = self._ask(self._rows(cases), question.target, limits, question.aim, question.subject)
        replay(batch, answers, found, has_same_data)
        is_proved_again = question.can_prove_again and has_same_data and has_every_model and any(found)
        if is_proved_again:
            prove_again(batch, answers, found)
        for answer, each in zip(answers, found, strict=True):
            if not has_every_model:
                each.unchecked.append("the further models that the answer must satisfy. Pass them as `also`.")
            if answer.status in PROVED and not is_proved_again:
                each.unchecked.append(
                    "the proof that nothing is better."
                    if answer.actions
                    else "the proof that there is no answer."
                )
            if answer.survival is not None:
                each.unchecked.append("how many retrained models accept the plan.")

    def _rows(self, cases: list[Case]) -> Rows:
        first = cases[0].row
        if len(cases) == 1:
            return first
        causal = self._binder.beside(self._also[: len(cases[0].answer.question.also)]).bind(first)[0].causal
        columns = pd.Index([name for name in first if name in causal.index], dtype=object)
        return records_frame(causal, [case.row for case in cases], columns, first.types)

    def _with_own_categories(self, answer: StoredAnswer) -> StoredAnswer:
        """JSON holds a category such as a date or an interval as text."""
        for name, own in self._categories_by_text.items():
            for values in (answer.row, answer.actions):
                if name in values:
                    values[name] = own.get(values[name], values[name])
        return answer

    @cached_property
    def _categories_by_text(self) -> dict[str, dict[str, Any]]:
        features: Sequence[Any] = (
            () if self._binder.inputs.data is None else self._binder.bound_model.causal.features
        )
        by_text = {f.name: {plain(c): c for c in f.categories or () if plain(c) != c} for f in features}
        return {name: own for name, own in by_text.items() if own}
