"""The answer for one row."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from c3g.causal.dtypes import SHORT_FLOATS
from c3g.causal.feature import Feature
from c3g.errors import C3GError
from c3g.render.plots import plot_answer
from c3g.render.sentences import tell
from c3g.render.tables import answer_html
from c3g.results.answer import Answer
from c3g.results.plain import FORMAT, plain_target
from c3g.results.provenance import as_record

STORED = ("status", "cost", "lower_bound", "outcome", "new_outcome", "aim", "subject")
SAFETY = ("stability", "survival")


class Explanation(Answer):
    """A plan, a counterfactual or a semifactual, or the reason why there is none. It prints as sentences.

    `steps`, `region`, `reasons` and `blockers` are worked out when they are first read.
    """

    def to_dict(self) -> dict[str, Any]:
        """The whole answer as plain JSON, with how it was made. `Explainer.verify` checks it."""
        short = {
            name: cell.dtype.name for name, cell in self.record.items() if isinstance(cell, SHORT_FLOATS)
        }
        return as_record(
            {
                "format": FORMAT,
                **{name: getattr(self, name) for name in STORED + SAFETY * bool(self.standard)},
                "original": self.record,
                **({"dtypes": short} if short else {}),
                "state": self._new_record if self.found else None,
                "steps": self.steps,
                "charges": self.charges,
                "exceptions": self.exceptions,
                "target": plain_target(self.target),
                **({"also": self.also} if self.also else {}),
                "changes": self._changes,
                "region": self.known_region,
                "reasons": None if isinstance(self._reasons, C3GError) else self._reasons,
                "blockers": self.blockers if self.blockers.cause or self.blockers.closest else None,
                "text": str(self),
            },
            self.provenance,
        )

    def plot(self, ax: Any = None) -> Any:
        headline = str(self).splitlines()[0]
        return plot_answer(headline, self.found, self._changes, self._features, ax)

    def _repr_html_(self) -> str:
        return answer_html(str(self), self._changes, self.wording)

    def __str__(self) -> str:
        return self._text

    __repr__ = __str__

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the whole answer, and neither the model nor the other rows."""
        for name, member in {**vars(Answer), **vars(Explanation)}.items():
            if isinstance(member, cached_property):
                getattr(self, name)
        return {name: value for name, value in vars(self).items() if name != "_findings"}

    @cached_property
    def _features(self) -> dict[str, Feature]:
        return {change.feature: self._findings.causal[change.feature] for change in self._changes}

    @cached_property
    def _text(self) -> str:
        return tell(self, self._changes, self._findings.causal)
