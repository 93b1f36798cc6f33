"""Public data sets, with causal rules and the rule models that were published for them."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from c3g.datasets.entries import HOME, entries
from c3g.datasets.sources import read_table
from c3g.errors import C3GError, did_you_mean

if TYPE_CHECKING:
    from collections.abc import Collection

    from c3g.models.rules.model import RuleModel

__all__ = ["catalogue", "load", "published", "rules"]


def catalogue() -> pd.DataFrame:
    """A row for each data set. `reported` maps each learner of `published` to the figures of its authors."""
    listed = {
        name: {
            "title": entry.title,
            "rows": entry.shape[0],
            "features": entry.shape[1],
            "target": entry.target,
            "undesired": entry.undesired,
            "credit": entry.credit,
            "licence": entry.licence,
            "reported": {
                learner: dict(zip(("accuracy", "precision", "recall"), figures, strict=True))
                for learner, figures in entry.reported.items()
            },
        }
        for name, entry in entries().items()
    }
    return pd.DataFrame.from_dict(listed, orient="index").rename_axis("name")


def load(name: str) -> tuple[pd.DataFrame, pd.Series]:
    """The features and the target, without identifiers, and with unknown values missing.

    The data comes from the directory `C3G_DATA`, else from the package, else from a cached download.
    """
    _require(name, entries(), "data set")
    entry = entries()[name]
    table = read_table(entry)
    return table.drop(columns=entry.target), table[entry.target]


def rules(name: str) -> Path:
    """The file of causal and cost rules: "adult", "adult_paper", "german_credit" or "telco"."""
    files = {path.stem: path for path in sorted((HOME / "rules").glob("*.lp"))}
    _require(name, files, "rule file")
    return files[name]


def published(name: str, learner: str = "foldse") -> RuleModel:
    """The rules that the C3G and CoGS papers give for a data set. `learner` is "foldse" or "ripper"."""
    from c3g.models.rules.model import RuleModel

    _require(name, [known for known, entry in entries().items() if entry.reported], "published model for")
    _require(learner, entries()[name].reported, f"published model for {name} by the learner")
    return RuleModel.read(HOME / "published" / f"{name}_{learner}.lp")


def _require(name: str, known: Collection[str], what: str) -> None:
    if not isinstance(name, str) or name not in known:
        raise C3GError(
            f"There is no {what} {name!r}.{did_you_mean(name, known)} Choose from: {', '.join(known)}."
        )
