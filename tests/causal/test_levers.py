"""A lever is acted on like a feature, but no state, and no frame that a model is given, has it."""

import pickle

import pandas as pd
import pytest

import c3g

RULES = """
lever(wait, 0, 24).  lever(statin).  weight(statin, 0.25).
indirect(months; ldl).
months += wait.
ldl -= 40 :- statin = true.
"""
MODEL = c3g.RuleModel.parse('label("yes") :- months >= 12, ldl <= 130. otherwise("no").')
DATA = pd.DataFrame({"months": [6, 0, 30], "ldl": [160, 100, 220]})
ROW = DATA.iloc[0]


def black_box(frame):
    assert list(frame) == ["months", "ldl"]
    return MODEL.predict(frame)


def explainer(model=MODEL, data=DATA, more=""):
    return c3g.Explainer(model, data, rules=c3g.Rules.parse(RULES + more, "levers.lp"))


@pytest.mark.parametrize(("model", "data"), [(MODEL, DATA), (MODEL, None), (black_box, DATA)])
def test_it_shows_in_changes_and_steps_but_not_in_the_state(model, data):
    answer = pickle.loads(pickle.dumps(explainer(model, data).counterfactual(ROW, "yes")))
    direct = answer.changes.query("kind == 'direct'")[["feature", "before", "after"]]
    assert direct.to_numpy().tolist() == [["wait", 0, 6], ["statin", False, True]]
    assert [step.actions[0].feature for step in answer.steps] == ["wait", "statin"]
    assert answer.state.to_dict() == answer.to_dict()["state"] == {"months": 12, "ldl": 120}
    assert answer.cost == 6 / 24 + 0.25


def test_arguments_can_name_it():
    assert explainer().what_if(ROW, {"wait": 12, "statin": True}).new_outcome == "yes"
    assert not explainer().what_if(ROW, {"wait": 25}).admissible
    assert explainer().counterfactual(ROW, "yes", weights={"wait": 4}).cost == 1.25
    assert explainer().counterfactual(ROW, "yes", actionable=["wait"]).status == "infeasible"
    assert explainer().semifactual(ROW, maximize="wait").state["months"] == 30
    assert explainer().leeway(DATA.iloc[1])["wait"].high == 11


def test_evaluate_reads_it_from_answers_and_from_a_column():
    answers = explainer().counterfactuals(DATA, "yes")
    assert list(answers.states) == ["months", "ldl"]
    with_columns = answers.states[:2].assign(wait=[6, 12], statin=[True, False])
    for given in answers, with_columns:
        scores = explainer().evaluate(DATA, given, "yes")
        assert scores.admissible.tolist() == [True, True, False]
        assert scores.cost[:2].tolist() == answers.cost[:2].tolist()
    assert not explainer().evaluate(DATA, answers.states, "yes").admissible[0]


def test_no_blocker_is_lifted_to_a_negative_wait():
    model = c3g.RuleModel.parse('label("yes") :- months < 3. otherwise("no").')
    blockers = explainer(model).counterfactual(ROW, "yes").blockers
    assert "wait" not in blockers.answer.changes.feature.tolist()


def test_everybody_starts_with_it_unused():
    audit = explainer().audit("statin")
    assert (audit.status, list(audit.original.index)) == ("changes", ["months", "ldl"])


@pytest.mark.parametrize(
    ("data", "row", "more", "message"),
    [
        (DATA.assign(wait=1), ROW, "", "levers.lp:2: A lever is no column, but `data` has the column wait"),
        (DATA, {**ROW, "wait": 3}, "", "but the row has the column wait"),
        (None, ROW, "lever(wait).", "levers.lp:6: The lever wait is declared in two ways"),
        (DATA, ROW, 'categories(statin, ("a", "b")).', "statin is a lever.*Remove categories"),
    ],
)
def test_mistakes(data, row, more, message):
    with pytest.raises(c3g.C3GError, match=message):
        explainer(MODEL, data, more).counterfactual(row)


def test_a_model_cannot_read_it():
    with pytest.raises(c3g.C3GError, match="the model has the column wait"):
        explainer(c3g.RuleModel.parse('label("yes") :- wait > 3. otherwise("no").'), None).counterfactual(ROW)
