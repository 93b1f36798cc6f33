import pickle

import pandas as pd
import pytest

import c3g

MODEL = c3g.RuleModel.parse('label("yes") :- job = "nurse", income >= 30. otherwise("no").')
DATA = pd.DataFrame({"job": ["clerk", "nurse", "clerk"], "income": [10, 50, 20]})


def test_a_batch_leaves_an_unpickled_frame_as_it_was():
    frame = pickle.loads(pickle.dumps(DATA))
    answers = c3g.Explainer(MODEL, DATA).counterfactuals(frame, "yes")
    assert answers.states.job.tolist() == ["nurse"] * 3
    pd.testing.assert_frame_equal(frame, DATA)


def test_later_edits_to_the_frame_do_not_reach_the_answers():
    frame = DATA.copy()
    answers = c3g.Explainer(MODEL, DATA).counterfactuals(frame, "yes")
    frame.loc[1, "income"] = 0
    assert answers.states.income.tolist() == [30, 50, 30]


def test_a_refused_row_does_not_spoil_later_calls():
    rules = c3g.Rules.parse('ordered(job, ("clerk", "nurse")).')
    explainer = c3g.Explainer(MODEL, DATA, rules=rules)
    with pytest.raises(c3g.C3GError, match="pilot"):
        explainer.counterfactual({"job": "pilot", "income": 10})
    assert explainer.counterfactual({"job": "clerk", "income": 10}).cost == 1.5


def test_a_step_finer_than_the_floats_still_moves():
    model = c3g.RuleModel.parse('label("yes") :- x > 1e18. otherwise("no").')
    answer = c3g.Explainer(model, ranges={"x": (0, 1e19)}).counterfactual({"x": 0})
    assert answer.status == "optimal"
    assert answer.state["x"] > 1e18


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"cost": "L3"}, "cost"),
        ({"rules": "immutable(job)."}, "Rules.parse"),
        ({"rules": 3}, "rules"),
        ({"ranges": {"income": (5, 1)}}, "income"),
        ({"ranges": {"job": (0, 1)}}, "job"),
        ({"weights": {"income": -1}}, "income"),
        ({"weights": [1, 2]}, "weights"),
        ({"immutable": "Job"}, "Did you mean 'job'"),
    ],
)
def test_a_bad_setting_is_named(options, named):
    with pytest.raises(c3g.C3GError, match=named):
        c3g.Explainer(MODEL, DATA, **options)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"target": "Yes"}, "Did you mean 'yes'"),
        ({"target": []}, "target"),
        ({"target": c3g.Between(0, 1)}, "regressor"),
        ({"target": c3g.Probability("yes", at_least=0.5)}, "no probabilities"),
        ({"actionable": ["incom"]}, "Did you mean 'income'"),
        ({"max_changes": -1}, "max_changes"),
        ({"time_limit": 0}, "time_limit"),
    ],
)
def test_a_bad_question_is_named(options, named):
    with pytest.raises(c3g.C3GError, match=named):
        c3g.Explainer(MODEL, DATA).counterfactual(DATA.iloc[0], **options)
