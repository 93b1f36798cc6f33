"""What answers say, store and refuse."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import c3g
from c3g.solve.query import Solution

LOAN_MODEL = """\
label("rejected") :- balance < 60000.
label("rejected") :- credit_score < 600.
otherwise("approved").
"""
LOAN_RULES = """\
% loan.lp: what we know about the causal model
range(debt, 0, 50000).  range(balance, 0, 100000).  range(credit_score, 300, 850).
indirect(credit_score).
credit_score >= 620 :- debt = 0.
"""
APPLICANT = {"debt": 10000, "balance": 40000, "credit_score": 599}
GRID = pd.DataFrame([(a, b) for a in range(0, 101, 5) for b in range(0, 101, 5)], columns=["a", "b"])


@pytest.fixture
def loan(tmp_path):
    def explainer(more=""):
        (tmp_path / "loan.lp").write_text(LOAN_RULES + more)
        return c3g.Explainer(c3g.RuleModel.parse(LOAN_MODEL), rules=tmp_path / "loan.lp")

    return explainer


def explainer_of(model, rules="", data=None):
    return c3g.Explainer(c3g.RuleModel.parse(model, otherwise="no"), data, rules=c3g.Rules.parse(rules))


def lines(result):
    return [line.strip() for line in str(result).splitlines()]


def test_the_loan_example(loan):
    assert str(loan().counterfactual(APPLICANT)) == (
        "rejected -> approved, cost 0.4 (proved cheapest)\n"
        "  1. Lower debt from 10,000 to 0.\n"
        "       credit_score then rises from 599 to 620 (loan.lp:4).\n"
        "  2. Raise balance from 40,000 to 60,000 (60,000 or more works)."
    )


def test_charges_and_exceptions_are_told(loan):
    explainer = loan("cost(0.5) :- changed(debt).\ncredit_score <= 590 :- balance < 50000.")
    assert lines(explainer.counterfactual(APPLICANT))[-2:] == [
        "The cost includes a charge of 0.5 (loan.lp:5).",
        "The row breaks loan.lp:6 as it stands, which brings it no free change.",
    ]


def test_an_infeasible_answer_says_what_lifting_would_allow(loan):
    assert lines(loan("immutable(debt).").counterfactual(APPLICANT))[:5] == [
        "rejected: no allowed change gives another outcome (proved)",
        "In the way:",
        "- credit_score changes only as an effect (loan.lp:3).",
        "With that lifted:",
        "rejected -> approved, cost 0.2018 (proved cheapest)",
    ]


@pytest.mark.parametrize(
    ("found", "told"),
    [
        (
            Solution("feasible", {0: 9.0}, 0.25),
            "no -> yes, cost 0.9 (not proved cheapest; none costs less than 0.25)",
        ),
        (Solution("unknown"), "no: no change was found that gives another outcome (there may be one)"),
    ],
)
def test_an_unproved_answer_says_so(found, told, monkeypatch):
    monkeypatch.setattr("c3g.solve.batch.solve_all", lambda *_: [found])
    answer = explainer_of('label("yes") :- x > 5.', "range(x, 0, 10).").counterfactual({"x": 0})
    assert lines(answer)[0] == told
    assert not answer.blockers


def test_a_row_that_has_the_target(loan):
    answer = loan().counterfactual(APPLICANT, "rejected")
    assert (str(answer), answer.steps, answer.region) == ("rejected: the target is met already.", [], {})


def test_a_semifactual_with_an_aim(loan):
    assert lines(loan().semifactual(APPLICANT, maximize="credit_score")) == [
        "Even if your debt were 0, the outcome would still be rejected.",
        "credit_score then rises from 599 to 620 (loan.lp:4).",
        "That takes credit_score to 620 (proved highest), at a cost of 0.2.",
    ]


def test_actions_that_are_admissible_only_together_share_a_step():
    explainer = explainer_of('label("yes") :- a >= 70.', "range((a; b), 0, 100). constant_sum((a, b)).")
    (step,) = explainer.counterfactual({"a": 50, "b": 50}).steps
    assert str(step) == "Together, raise a from 50 to 70 and lower b from 50 to 30."


def test_many_actions_in_a_step_get_a_line_each():
    rules = "range((a; b; c), 0, 100). constant_sum((a, b, c))."
    explainer = explainer_of('label("yes") :- a >= 70.', rules)
    assert lines(explainer.counterfactual({"a": 50, "b": 10, "c": 10}))[1:] == [
        "1. Together:",
        "Raise a from 50 to 70.",
        "Lower b from 10 to 0.",
        "Lower c from 10 to 0.",
    ]


def test_each_step_cites_its_own_shift_and_a_semifactual_gives_the_net_change():
    rules = "range((a; b), 0, 1). indirect(bill).\nbill += 7 * change(b).\nbill += 5 * change(a)."
    explainer, row = explainer_of('label("yes") :- bill > 99.', rules), {"a": 0, "b": 0, "bill": 10}
    steps = explainer.what_if(row, {"a": 1, "b": 1}).steps
    assert [step.effects[0].rule for step in steps] == ["<rules>:3", "<rules>:2"]
    assert lines(explainer.semifactual(row, maximize="bill", max_changes=2))[1:-1] == [
        "bill then rises from 10 to 22 (<rules>:3, <rules>:2)."
    ]


def test_an_old_value_with_endless_decimals_is_cut_short():
    answer = explainer_of('label("yes") :- x >= 9.', "range(x, 0, 9).").counterfactual({"x": 1 / 3})
    assert lines(answer)[1] == "1. Raise x from about 0.3333 to 9."


def test_a_constraint_decides_the_order():
    explainer = explainer_of('label("yes") :- a >= 5.', "range((a; b), 0, 9). :- a > 3, b < 2.")
    steps = explainer.counterfactual({"a": 0, "b": 0}).steps
    assert [(step.actions[0].feature, step.outcome) for step in steps] == [("b", "no"), ("a", "yes")]


def test_a_region_stops_where_arithmetic_does():
    rules = "range((loan; income), 0, 100000). immutable(income). :- loan > 0.4 * income."
    answer = explainer_of('label("yes") :- loan >= 1000.', rules).counterfactual({"loan": 0, "income": 54321})
    assert str(answer.region["loan"]) == "1,000 to 21,728"
    assert [value in answer.region["loan"] for value in (999, 1000, 1000.5, "1000")] == [
        False,
        True,
        False,
        False,
    ]


def test_or_more_is_not_said_of_a_threshold_beyond_the_data():
    answer = explainer_of('label("yes") :- a > 50, a < 200.', data=GRID).counterfactual({"a": 0, "b": 0})
    assert lines(answer)[1] == "1. Raise a from 0 to 51 (51 to 100 works)."


def test_why_goes_through_exceptions():
    model = """label("yes") :- income > 100, not ab1.
               ab1 :- debt > 5, not ab2.
               ab2 :- owner = true."""
    explainer = explainer_of(model, "immutable(income; debt; owner).")
    told = str(explainer.why({"income": 200, "debt": 9, "owner": False})).splitlines()
    assert told[0] == "The outcome is no, because no rule gives another:"
    assert told[2:] == [
        "    the exception ab1 applies:",
        "      debt is 9, which is over 5.",
        "      the exception ab2 does not apply:",
        "        owner is False, not True.",
    ]


def test_reasons_speak_of_the_new_state(loan):
    reasons = loan().counterfactual(APPLICANT).reasons
    assert (reasons.outcome, reasons.values) == ("approved", {"balance": 60000, "credit_score": 620})


def test_reasons_do_not_claim_to_be_minimal_once_the_time_is_up(monkeypatch):
    explainer = c3g.Explainer(DecisionTreeClassifier().fit(GRID, (GRID.a > 50) & (GRID.b > 50)), GRID)
    reasons = explainer.why({"a": 0, "b": 0})
    assert (len(reasons.values), reasons.minimal) == (1, True)
    monkeypatch.setattr("c3g.arguments.SECONDS", 0)
    reasons = explainer.why({"a": 0, "b": 0})
    assert (len(reasons.values), reasons.minimal) == (2, False)
    assert "Time ran out" in str(reasons)


def test_probabilities_and_predictions():
    score, row = 2 * GRID.a + GRID.b, {"a": 10, "b": 10}
    regressor = c3g.Explainer(LinearRegression().fit(GRID, score), GRID)
    assert lines(regressor.counterfactual(row, c3g.Between(99, 121))) == [
        "prediction 30 -> 100, cost 0.35 (proved cheapest)",
        "1. Raise a from 10 to 45 (45 to 55 works).",
    ]
    assert lines(regressor.semifactual(row, c3g.Between(hi=51), maximize="a"))[0] == (
        "Even if your a were 20, the prediction would still be at most 51 (50)."
    )
    assert lines(regressor.what_if(row, {"b": 20}))[0] == "prediction 30 -> 40, cost 0.1"

    fitted = LogisticRegression(C=1e-4).fit(GRID, score > 150)
    answer = c3g.Explainer(fitted, GRID).counterfactual(row, c3g.Probability(True, 0.6, 0.7))
    chances = fitted.predict_proba(pd.DataFrame([answer.state] * 101).assign(a=range(101)))[:, 1]
    assert str(answer).startswith("P(True) 0.")
    assert [a in answer.region["a"] for a in range(101)] == ((chances >= 0.6) & (chances <= 0.7)).tolist()


def is_high(frame):
    return np.where(frame.a > 50, "yes", "no")


def test_a_black_box_has_steps_and_no_proofs():
    explainer, row = c3g.Explainer(is_high, GRID), {"a": 0, "b": 0}
    answer = explainer.counterfactual(row)
    cause = str(explainer).splitlines()[0]
    assert cause.startswith("The model is a black box: ") and "function" in cause
    assert lines(answer) == ["no -> yes, cost 0.51 (not proved cheapest)", "1. Raise a from 0 to 51.", cause]
    assert explainer.what_if(row, {"a": 60}).new_outcome == "yes"
    assert (answer.to_dict()["region"], answer.to_dict()["reasons"]) == (None, None)
    copy = pickle.loads(pickle.dumps(answer))
    for ask in (lambda: answer.region, lambda: copy.region, lambda: copy.reasons, lambda: explainer.why(row)):
        with pytest.raises(c3g.C3GError, match="needs a proof"):
            ask()


@pytest.mark.parametrize("options", [{}, {"max_changes": 1}, {"target": "rejected"}])
def test_an_answer_is_stored_whole_and_alone(loan, options):
    rows = pd.DataFrame([APPLICANT | {"name": "Ada"}, APPLICANT | {"name": "Somebody else"}])
    answer = loan().counterfactuals(rows, **options)[0]
    pickled, stored = pickle.dumps(answer), answer.to_dict()
    assert b"Somebody else" not in pickled and b"c3g.solve" not in pickled and b"RuleModel" not in pickled
    assert pickle.loads(pickled).to_dict() == stored == json.loads(json.dumps(stored, allow_nan=False))
    assert (stored["format"], stored["text"]) == (1, str(answer))


def test_what_if_names_the_rules_that_it_breaks(loan):
    told = loan().what_if(APPLICANT, {"credit_score": 700})
    assert lines(told) == ["Not allowed. It breaks:", "- `indirect(credit_score).` (loan.lp:3)"]
    assert json.loads(json.dumps(told.to_dict()))["broken"][0]["line"] == 3


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ({"colr": "red"}, "Did you mean 'color'"),
        ({"color": "rde"}, "Did you mean 'red'"),
        ({"x": None}, "cannot make a value missing"),
        ({"x": "many"}, "holds numbers"),
        (["x"], "must be a dict"),
    ],
)
def test_what_if_refuses_bad_actions(actions, message):
    explainer = explainer_of('label("yes") :- x > 5.', 'range(x, 0, 9). categories(color, ("red", "blue")).')
    with pytest.raises(c3g.C3GError, match=message):
        explainer.what_if({"x": 0, "color": "blue"}, actions)


def path(answer):
    return [{c.feature: c.after for c in (*step.actions, *step.effects)} for step in answer.steps]


def test_the_published_paths_for_cars():
    rules = """ordered(persons, ("2", "4", "more")). ordered(safety, ("low", "med", "high")).
               categories((buying; maint), ("low", "med", "high", "vhigh"))."""
    explainer = c3g.Explainer(c3g.datasets.published("car"), rules=c3g.Rules.parse(rules))
    car = {"persons": "4", "safety": "low", "buying": "med", "maint": "med"}
    assert path(explainer.counterfactual(car)) == [{"safety": "med"}]
    answer = explainer.counterfactual(car | {"persons": "2"})
    assert path(answer) == [{"persons": "4"}, {"safety": "med"}]
    assert lines(answer)[2] == "2. Raise safety from low to med (high works too)."


def test_the_published_paths_for_adult():
    data, _ = c3g.datasets.load("adult")
    explainer = c3g.Explainer(c3g.datasets.published("adult"), data, rules=c3g.datasets.rules("adult_paper"))
    person = {"marital_status": "Never-married", "capital_gain": 1000, "education_num": 7}
    person |= {"relationship": "Unmarried", "sex": "Male", "age": 28}
    answer = explainer.counterfactual(person)
    assert (path(answer), str(answer.region["capital_gain"])) == ([{"capital_gain": 6850}], "6,850 to 99,999")
    answer = explainer.counterfactual(person | {"capital_gain": 6000}, actionable="relationship")
    assert path(answer) == [{"relationship": "Husband", "marital_status": "Married-civ-spouse"}]
    assert lines(explainer.semifactual(person))[0] == (
        "Even if your capital gain were 6,849, the outcome would still be <=50K."
    )
