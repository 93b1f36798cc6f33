"""Every back end against brute force, on every seeded query that it supports. They must choose alike.

`pytest --seed-factor 20` tries more problems, and `-k trees` picks one back end.
"""

from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

import pytest
from exact_problem import Sum
from random_problems import FORMS
from random_queries import MODELS, random_cases

from c3g.solve import portfolio
from c3g.solve.budget import Budget
from c3g.solve.query import Solution

SEVERAL = ["rules+rules", "rules+forest", "xgboost+lightgbm", "logistic+tree", "xgboost+isolation"]
SAMPLE = ["rules", "forest", "xgboost", "logistic"]
EXACT = ["asp", "trees", "milp"]

cases_of = lru_cache(maxsize=1)(lambda kind, seed: list(random_cases(kind, seed)))


def supported(backend, kind, seed):
    return [case for case in cases_of(kind, seed) if case.supported_by(backend)]


def assert_true(case, solution):
    """An answer is valid, and nothing is claimed that is not so."""
    failure = f"{case}\n{solution}"
    if solution.found:
        assert case.actions(solution) in [answer.actions for answer in case.answers], failure
    if solution.status == "infeasible":
        assert not case.answers, failure
    elif solution.status == "optimal":
        assert case.actions(solution) == case.answers[0].actions, failure
    elif case.answers and case.query.aim == "cheapest":
        assert solution.lower_bound <= case.answers[0].cost + 1e-5, failure


def is_nested(case):
    """Whether an operation reads the result of another, or of an effect. The MILP may then have no proof."""
    operations = {operation for total in case.query.causal.sums for operation in total.operations()}
    read = [argument for operation in operations for argument in operation.arguments]
    moved = {case.query.causal.names[position] for position in case.query.causal.affected}
    return any(
        each.nonlinear or any(name in moved and not was for name, was in each.reads()) for each in read
    )


def assert_best(backend, case, solution):
    assert_true(case, solution)
    if backend == "heuristic":
        assert solution.status == ("feasible" if case.answers else "unknown"), f"{case}\n{solution}"
    elif not (backend == "milp" and is_nested(case)):
        assert solution.proved, f"{case}\n{solution}"


def assert_all_conform(cases, backends=portfolio.BACKENDS):
    for case in cases:
        for backend in filter(case.supported_by, backends):
            assert_best(backend, case, case.solve(backend))


def assert_conforms(kind, seed, backend):
    for case in supported(backend, kind, seed):
        assert_best(backend, case, case.solve(backend))


@pytest.mark.parametrize("backend", portfolio.BACKENDS)
@pytest.mark.seeds(40)
def test_a_rule_model(seed, backend):
    assert_conforms("rules", seed, backend)


@pytest.mark.parametrize("backend", portfolio.BACKENDS)
@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.seeds(4)
def test_a_fitted_model(seed, kind, backend):
    assert_conforms(kind, seed, backend)


@pytest.mark.parametrize("kind", SAMPLE)
@pytest.mark.seeds(10)
def test_special_codes(seed, kind):
    assert_all_conform(random_cases(kind, seed, special=True))


@pytest.mark.parametrize("backend", portfolio.BACKENDS)
@pytest.mark.parametrize("kind", SEVERAL)
@pytest.mark.seeds(4)
def test_two_requirements(seed, kind, backend):
    assert_conforms(kind, seed, backend)


@pytest.mark.parametrize("kind", SAMPLE)
@pytest.mark.seeds(4)
def test_structural_equations(seed, kind):
    assert_all_conform(random_cases(kind, seed, special=seed % 3 == 1, equations=True))


@pytest.mark.parametrize("kind", SAMPLE)
@pytest.mark.seeds(2)
def test_nonlinear_terms_among_all_other_forms(seed, kind):
    assert_all_conform(
        random_cases(kind, seed, special=seed == 1, equations=seed % 2 == 0, forms=FORMS), EXACT
    )


@pytest.mark.parametrize("kind", SAMPLE)
@pytest.mark.seeds(4)
def test_charges_in_proportion(seed, kind):
    assert_all_conform(random_cases(kind, seed, special=seed == 3, forms=("proportional",)), EXACT)


@pytest.mark.parametrize("kind", SAMPLE)
@pytest.mark.seeds(3)
def test_max_cost_cuts_off_only_dearer_answers(seed, kind):
    for case in cases_of(kind, seed):
        if case.answers and case.query.aim == "cheapest":
            least = float(case.answers[0].cost)
            assert_all_conform([replace(case, query=replace(case.query, max_cost=least))], EXACT)
            if least > 0.01:
                beyond = replace(case, query=replace(case.query, max_cost=0.9 * least), answers=[])
                assert_all_conform([beyond], EXACT[1:])
                assert portfolio.solve(beyond.query, case.encoded).status == "infeasible", str(case)


@pytest.mark.parametrize("kind", SAMPLE)
@pytest.mark.seeds(5)
def test_weight_rules_and_percentile_costs(seed, kind):
    cost = "percentile" if seed % 3 else None
    assert_all_conform(random_cases(kind, seed, special=seed == 4, forms=("weights",), cost=cost), EXACT)


@pytest.mark.parametrize("backend", portfolio.BACKENDS)
@pytest.mark.parametrize("kind", SAMPLE)
@pytest.mark.seeds(2)
def test_an_incumbent_changes_no_proved_answer(seed, kind, backend):
    for case in supported(backend, kind, seed):
        for answer in [*case.answers[:2], *case.answers[-1:]]:
            incumbent = Solution("feasible", case.encode(answer))
            assert_best(backend, case, case.solve(backend, incumbent=incumbent))


@pytest.mark.parametrize("backend", portfolio.BACKENDS)
@pytest.mark.parametrize("kind", SAMPLE)
@pytest.mark.seeds(2)
def test_a_search_that_is_cut_short_claims_nothing_false(seed, kind, backend):
    for case in supported(backend, kind, seed):
        for budget in Budget(seconds=0), Budget(work=1e-9), Budget(work=1e-3):
            solution = case.solve(backend, budget)
            if solution.status == "optimal":  # a tie may still be open
                (found,) = (answer for answer in case.answers if answer.actions == case.actions(solution))
                assert found.cost == case.answers[0].cost, f"{case}\n{solution}"
                solution = solution._replace(status="feasible")
            assert_true(case, solution)


@pytest.mark.parametrize("backend", portfolio.BACKENDS)
@pytest.mark.parametrize("kind", SAMPLE)
@pytest.mark.seeds(2)
def test_a_work_limit_gives_the_same_result_whatever_came_before(seed, kind, backend):
    cases = supported(backend, kind, seed)
    for work in 1e-4, 3e-3:
        forward = [case.solve(backend, Budget(work=work)) for case in cases]
        for case in cases:
            case.solve(backend)
        assert [case.solve(backend, Budget(work=work)) for case in reversed(cases)] == forward[::-1]


def never_holds(problem):
    """The body of a constraint on a sum of numbers that no state comes near."""
    terms = tuple((1, "now", feature.name) for feature in problem.features if feature.grid)
    return [("number", Sum(terms=terms), ">", Sum(Fraction(10**7)))]


@pytest.mark.parametrize("kind", SAMPLE)
@pytest.mark.seeds(4)
def test_a_rule_that_changes_nothing_changes_no_proved_answer(seed, kind):
    idle = random_cases(kind, seed, constraint=never_holds)
    for plain, ruled in zip(cases_of(kind, seed), idle, strict=True):
        # A semifactual may act on any feature that a rule reads.
        if plain.query.aim == "cheapest":
            first, second = (portfolio.solve(case.query, case.encoded) for case in (plain, ruled))
            assert first.proved and first[:2] == second[:2], f"{ruled}\n{first}\n{second}"
