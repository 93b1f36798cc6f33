"""The worked cases of cases.toml."""

import tomllib
from pathlib import Path

import pytest

import c3g

CASES = tomllib.loads(Path(__file__).with_name("cases.toml").read_text(encoding="utf-8"))
MISTAKES = [name for name, case in CASES.items() if "error" in case["expect"]]


def answer_to(case):
    model = c3g.RuleModel.parse(case["model"], otherwise="no")
    explainer = c3g.Explainer(model, rules=c3g.Rules.parse(case["rules"]), cost=case.get("cost", "l1"))
    return explainer.counterfactual(case["row"], "yes", **case.get("options", {}))


@pytest.mark.parametrize("name", [name for name in CASES if name not in MISTAKES])
def test_worked_answer(name):
    answer, expected = answer_to(CASES[name]), CASES[name]["expect"]
    assert answer.status == expected["status"]
    assert (answer.state is None) == (answer.status == "infeasible")
    assert answer.cost == pytest.approx(expected.get("cost", 0 if answer.status == "already" else None))
    for kind in "direct", "induced":
        changes = answer.changes.query("kind == @kind")
        assert dict(zip(changes.feature, changes.after, strict=True)) == expected.get(kind, {})


@pytest.mark.parametrize("name", MISTAKES)
def test_worked_mistake(name):
    with pytest.raises(c3g.C3GError) as caught:
        answer_to(CASES[name])
    for word in CASES[name]["expect"]["error"]:
        assert word in str(caught.value)
