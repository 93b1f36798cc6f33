"""What users stored under each format must keep its meaning. The files in `stored/` are never rewritten."""

import json
from pathlib import Path

import pytest

import c3g

STORED = Path(__file__).parents[1] / "stored"


def holds(stored, fresh):
    """A format may gain fields, and its sentences may be reworded."""
    if isinstance(stored, dict):
        return all(
            key in fresh and (key == "text" or holds(value, fresh[key])) for key, value in stored.items()
        )
    if isinstance(stored, list):
        return len(stored) == len(fresh) and all(map(holds, stored, fresh))
    return fresh == (pytest.approx(stored) if isinstance(stored, float) else stored)


@pytest.mark.parametrize("stored", json.loads((STORED / "answers-1.json").read_text(encoding="utf-8")))
def test_stored_files_give_the_stored_answers(stored):
    explainer = c3g.Explainer(c3g.RuleModel.read(STORED / "model-1.lp"), rules=STORED / "rules-1.lp")
    fresh = explainer.counterfactual(stored["original"], "approved").to_dict()
    assert holds(stored, fresh), fresh


@pytest.mark.parametrize("stored", json.loads((STORED / "answers-2.json").read_text(encoding="utf-8")))
def test_stored_equations_give_the_stored_answers(stored):
    explainer = c3g.Explainer(c3g.RuleModel.read(STORED / "model-1.lp"), rules=STORED / "equations-2.lp")
    fresh = explainer.counterfactual(stored["original"], "approved").to_dict()
    assert holds(stored, fresh), fresh
