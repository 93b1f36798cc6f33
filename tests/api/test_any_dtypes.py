"""Answers are valid and cheapest by the model's own `predict`, on the frames that the user gets back."""

import pandas as pd
import pytest
from typed_problems import RULES, typed_problem


def drawn(seed):
    try:
        problem = typed_problem(seed)
        problem.truth(problem.row_dtypes), problem.truth(problem.data.dtypes.to_dict())
    except (ValueError, TypeError, NotImplementedError) as error:
        pytest.skip(f"the library itself refuses these dtypes: {error}")
    return problem


def assert_best(problem, row, answer, returned, truth):
    own, least = truth
    assert not answer.black_box, answer._findings.model_text
    assert int(answer.outcome) == own
    if least is None:
        assert answer.status == "infeasible"
        return
    assert (answer.status, answer.cost) == ("optimal", pytest.approx(least, abs=1e-6))
    assert problem.predict(returned)[0] != own
    values = returned.assign(debt=returned.debt.astype(float).round(2))
    assert all(pd.Series(RULES[problem.rule](row, values)))
    assert problem.costs(row, values).iloc[0] == pytest.approx(answer.cost, abs=1e-6)


@pytest.mark.seeds(40)
def test_a_batch_keeps_its_own_dtypes(seed):
    problem = drawn(seed)
    frame = problem.rows.astype(problem.row_dtypes)[list(problem.row_dtypes)]
    answers = problem.explainer.counterfactuals(frame)
    states = answers.states
    for place, truth in enumerate(problem.truth(problem.row_dtypes)):
        assert_best(problem, problem.rows.iloc[place], answers[place], states.iloc[[place]], truth)
    assert list(states) == list(frame)
    for name in frame:
        must_widen = frame[name].dtype == "uint8" and states[name].min() < 0
        assert states[name].dtype == frame[name].dtype or must_widen


@pytest.mark.seeds(40)
def test_a_single_row_in_any_form(seed):
    problem = drawn(seed + 100_000)
    usual = problem.data.dtypes.to_dict()
    typed, own = problem.rows.astype(usual), problem.rows.astype(problem.row_dtypes)[list(problem.row_dtypes)]
    forms = [
        (lambda place: typed.iloc[place], usual),
        (lambda place: problem.rows[list(own)].iloc[place].to_dict(), usual),
        (lambda place: own.iloc[[place]], problem.row_dtypes),
    ]
    for row_at, dtypes in forms:
        for place, truth in enumerate(problem.truth(dtypes)[:2]):
            answer = problem.explainer.counterfactual(row_at(place))
            returned = None
            if answer.found:
                signed = {name: "int8" if str(dtype) == "uint8" else dtype for name, dtype in dtypes.items()}
                returned = pd.DataFrame([answer.state.to_dict()]).astype(signed)
            assert_best(problem, problem.rows.iloc[place], answer, returned, truth)
