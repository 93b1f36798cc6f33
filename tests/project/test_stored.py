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


RULES = {"answers-1.json": "rules-1.lp", "answers-2.json": "equations-2.lp", "answers-3.json": "forms-3.lp"}
CASES = [(rules, each) for name, rules in RULES.items() for each in json.loads((STORED / name).read_bytes())]


@pytest.mark.parametrize(("rules", "stored"), CASES)
def test_stored_files_give_the_stored_answers(rules, stored):
    explainer = c3g.Explainer(c3g.RuleModel.read(STORED / "model-1.lp"), rules=STORED / rules)
    fresh = explainer.counterfactual(stored["original"], "approved").to_dict()
    assert holds(stored, fresh), fresh
