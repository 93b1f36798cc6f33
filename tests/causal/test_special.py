"""`special(f, ...)` as a user meets it. tests/solve/test_conformance.py has it under every back end."""

import pandas as pd
import pytest

import c3g

DATA = pd.DataFrame({"months": [-9, -7, 0, 10, 20, 40, 999], "score": [1, 2, 3, 4, 5, 6, 11]})
CODES = "special(months, (-7, -9, 999))."


def explainer(condition, rules=CODES):
    model = c3g.RuleModel.parse(f'label("yes") :- {condition}. otherwise("no").')
    return c3g.Explainer(model, DATA, rules=c3g.Rules.parse(rules))


def row(months):
    return {"months": months, "score": 1}


def test_codes_count_in_no_width_and_no_span():
    assert explainer("months >= 20").counterfactual(row(10), "yes").cost == pytest.approx(10 / 40)
    assert explainer("months > 40").counterfactual(row(10), "yes").status == "infeasible"


def test_no_action_ends_on_a_code():
    ex = explainer("months < -6", CODES + "range(months, -20, 40).")
    assert ex.counterfactual(row(10), "yes").state["months"] == -8
    assert not ex.what_if(row(10), {"months": -7}).admissible


def test_no_effect_ends_on_a_code():
    ex = explainer("score >= 5", CODES + "months = 999 :- score = 5.")
    assert ex.counterfactual(row(10), "yes").state.to_dict() == {"months": 10, "score": 6}


def test_a_code_stays_unless_it_is_fillable():
    answer = explainer("months >= 0, months < 30").counterfactual(row(999), "yes")
    assert answer.status == "infeasible"
    assert "holds a special code, and is not declared fillable" in str(answer.blockers)


def test_leaving_a_code_has_a_flat_price_and_no_direction():
    ex = explainer("months >= 0, months < 30", CODES + "fillable(months). increasing(months).")
    answer = ex.counterfactual(row(999), "yes")
    assert (answer.cost, answer.state["months"]) == (1, 15)  # the median of the amounts


def test_a_code_is_neither_raised_nor_lowered():
    ex = explainer("score >= 1", CODES + "fillable(months).")
    assert ex.semifactual(row(-7), maximize="months").status == "infeasible"
    assert ex.semifactual(row(10), maximize="months").state["months"] == 40


def test_the_model_sees_the_code():
    assert explainer("months = -7").counterfactual(row(-7), "yes").status == "already"


def test_a_shift_does_not_compute_with_a_code():
    ex = explainer("score >= 5", CODES + "fillable(months). score += change(months).")
    assert ex.what_if(row(0), {"months": 3}).state["score"] == 4
    assert ex.what_if(row(-7), {"months": 3}).state["score"] == 1


def test_neither_a_region_nor_leeway_spans_a_code():
    ex = explainer("months >= 5", "special(months, (-7, -9, 20, 999)).")
    region = ex.counterfactual(row(0), "yes").region["months"]
    assert (region.low, region.high) == (5, 19)
    assert "months holds the special code -7" in str(ex.leeway(row(-7)))
    assert ex.leeway(row(10))["months"].high == 19


def test_a_file_whose_bodies_read_special_keeps_it_as_a_helper():
    ex = explainer("months >= 20", "special(limit, 20). :- special(limit, N), months = N.")
    assert ex.counterfactual(row(10), "yes").state["months"] == 21


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ('special(months, (-7, "none")).', "A special code is a number"),
        ("special(months, -7, -9).", "List the codes"),
        ("special(month, -7).", "months"),
        ("special(score, 1). categorical(score).", "special is for numbers"),
    ],
)
def test_mistakes(rules, message):
    with pytest.raises(c3g.C3GError, match=message):
        explainer("months >= 20", rules)
