import pickle
import random

import numpy as np
import pytest

from c3g import C3GError, Rules
from c3g.language.evaluate import Truth
from c3g.language.formulas import TRUE, Changed, Compare, Helper, Missing, Relation, Sum, Term
from c3g.language.graphs import components
from c3g.language.ground import GroundRules, Kind, Source
from c3g.language.order import causes_first

LEVELS = ("low", "mid", "high")
VOCABULARY = {
    **dict.fromkeys(["a", "b", "c", "cost", "label", "step", "Monthly Charges"], Kind()),
    "job": Kind(("clerk", "nurse", "pilot")),
    "wish": Kind(("nurse", "poet")),
    "city": Kind(("Bonn",), closed=False),
    "code": Kind((1.0, 2.5, 3.0)),
    "married": Kind((False, True)),
    "skill": Kind(LEVELS, LEVELS),
    "need": Kind(LEVELS, LEVELS),
}


def ground(text):
    return Rules.parse(text).ground(VOCABULARY)


def holds(text, before=None, **after):
    """Whether any constraint's body holds, for each row."""

    def arrays(columns):
        return {
            k: np.array(v, float if VOCABULARY[k].categories is None else object) for k, v in columns.items()
        }

    size = len(next(iter(after.values())))
    truth = Truth(size, arrays(after), before and arrays(before))
    return [int(any(truth(c.body)[row] for c in ground(text).constraints)) for row in range(size)]


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("2 * a > 5", Compare("a", ">", 2.5)),
        ("5 > a", Compare("a", "<", 5)),
        ("1 - a / 2 >= 0", Compare("a", "<=", 2)),
        ("a = 0.1 + 0.2", Compare("a", "=", 0.3)),
        ("a == 7 / 2", Compare("a", "=", 3.5)),
        ("a >= 3_000_000_001", Compare("a", ">=", 3000000001)),
        ("was(a) < -1.5e-3", Compare("a", "<", -0.0015, True)),
        ("`Monthly Charges` > 1", Compare("Monthly Charges", ">", 1)),
        ("cost > 1", Compare("cost", ">", 1)),
        ("change(a) > 400", Relation(Sum((Term(1, "a"), Term(-1, "a", True)), -400), ">")),
        ("label > 0.4 * step", Relation(Sum((Term(1, "label"), Term(-0.4, "step"))), ">")),
        ("changed(job)", Changed("job")),
        ("missing(was(a))", Missing("a", True)),
        ('city = "Oslo"', Compare("city", "=", "Oslo")),
        ('skill > "mid"', Compare("skill", "=", "high")),
    ],
)
def test_a_condition_becomes_one_test(condition, expected):
    assert [constraint.body for constraint in ground(f":- {condition}.").constraints] == [expected]


def test_constants_take_the_spelling_of_the_data():
    rules = ground(":- code = 3. :- married = 1. :- married = false. code = 1 :- a > 0.")
    assert [repr(each.body.value) for each in rules.constraints] == ["3.0", "True", "False"]
    assert repr(rules.effects[0].bound) == "1.0"


def test_only_unequal_holds_for_a_missing_value():
    for operator in ["=", "<", "<=", ">", ">=", "!="]:
        for text in ["a {} 1", "a {} b", "a - a {} 0", 'skill {} "mid"', "skill {} need"]:
            found = holds(f":- {text.format(operator)}.", a=[np.nan], b=[1], skill=[None], need=["mid"])
            assert found == [operator == "!="]


def test_categories_compare_with_each_other():
    assert holds(":- job = wish.", job=["nurse", "clerk"], wish=["nurse", "nurse"]) == [1, 0]
    assert holds(":- skill < need.", skill=["low", "mid", "high"], need=["mid"] * 3) == [1, 0, 0]
    before = {"city": ["Oslo", "Oslo", None]}
    assert holds(":- city = was(city).", before, city=["Oslo", "Bonn", None]) == [1, 0, 0]


def test_a_feature_stands_for_its_value_in_a_helper():
    jobs = ["clerk", "nurse", None]
    assert holds('care("nurse"). :- care(job).', job=jobs) == [0, 1, 0]
    assert holds('care("nurse"). :- not care(job).', job=jobs) == [1, 0, 1]
    assert holds('care("nurse"). :- job = J, not care(J).', job=jobs) == [1, 0, 0]
    assert holds(":- code = C, a > 2 * C.", code=[2.5, 2.5], a=[5, 5.1]) == [0, 1]


def test_a_variable_can_hold_the_name_of_a_feature():
    text = "limit(a, 1; b, 5; c, 0). :- limit(F, L), F != c, change(F) > L. :- limit(F, _), F < 0."
    before = {"a": [0] * 4, "b": [0] * 4, "c": [0] * 4}
    assert holds(text, before, a=[2, 0, 0, 0], b=[0, 2, 0, 0], c=[0, 0, 9, -1]) == [1, 0, 0, 1]


def test_one_table_can_serve_several_features():
    assert holds('good("nurse"; "poet"). :- job = J, good(J).', job=["nurse", "clerk"]) == [1, 0]


def test_an_aggregate_compares_with_a_feature():
    text = ":- #sum{0.5 : a > 0; 1.25 : b > 0} > c."
    assert holds(text, a=[1, 1, 0], b=[1, 0, 1], c=[1.7, 0.5, 1.2]) == [1, 0, 1]


def test_helpers_stay_only_where_they_read_features():
    first, second = ground("big(9). rich :- big(N), a > N. :- rich. :- big(9). :- big(8).").constraints
    assert isinstance(first.body, Helper)
    assert (first.body.name, first.body.parts) == ("rich", (Compare("a", ">", 9),))
    assert second.body is TRUE


def test_effects_and_shifts():
    rules = ground(
        'c = a + b + 1. a <= 850. skill >= "mid" :- a > 1. b += 2 * change(a). b -= 5 :- changed(job).'
    )
    assert [(each.feature, each.op, each.bound) for each in rules.effects] == [
        ("c", "=", Sum((Term(1, "a"), Term(1, "b")), 1)),
        ("a", "<=", Sum((), 850)),
        ("skill", ">=", "mid"),
    ]
    assert [each.amount for each in rules.shifts] == [Sum((Term(2, "a"), Term(-2, "a", True))), Sum((), -5)]


def test_an_effect_copies_a_category():
    effects = ground("skill >= need.").effects
    assert [(each.bound, each.body) for each in effects] == [(v, Compare("need", "=", v)) for v in LEVELS]


def test_each_instance_of_a_charge_counts_once():
    text = """fee("clerk", "nurse", 2). fee("clerk", "pilot", 0.5).
        cost(C) :- was(job) = A, job = B, fee(A, B, C).
        cost(7) :- fee(_, _, _), changed(a).
        cost(9) :- fee(_, B, _), changed(a)."""
    assert [charge.amount for charge in ground(text).charges] == [2, 0.5, 7, 9, 9]


def test_declarations_need_no_vocabulary():
    rules = Rules.parse(
        """#const top = 10**6. protected(a; `B b`). immutable(F) :- protected(F).
        range((a; c), -0.5, top). step(a, 1/4). weight(a, 0). categories(job, ("x", 3, true)).
        categories(k, ("x")). one_hot(job, (job_a, job_b)). constant_sum((a, b)).
        constant_sum(G, F) :- part(G, F). part(1, (u; v; w)). part(2, (x; y))."""
    )
    assert [(each.kind, each.feature, each.arguments) for each in rules.declarations] == [
        ("immutable", "a", ()),
        ("immutable", "B b", ()),
        ("range", "a", (-0.5, 1000000)),
        ("range", "c", (-0.5, 1000000)),
        ("step", "a", (0.25,)),
        ("weight", "a", (0,)),
        ("categories", "job", ("x", 3, True)),
        ("categories", "k", ("x",)),
        ("one_hot", "job", ("job_a", "job_b")),
        ("constant_sum", "a", ("a", "b")),
        ("constant_sum", "u", ("u", "v", "w")),
        ("constant_sum", "x", ("x", "y")),
    ]


def test_constants_are_listed_by_feature():
    rules = Rules.parse('#const k = 2. s >= 620 :- -0.5 < d < k, was(job) = ("a"; "b"), d > s.')
    assert rules.constants == {"s": (620,), "d": (-0.5, 2), "job": ("a", "b")}


def test_causes_come_first():
    assert causes_first(ground("a = b + 1. b += 1 :- changed(c). c >= 1 :- was(a) > 0, step > 1.")) == list(
        "cba"
    )


def test_a_cycle_across_files_names_both():
    one, two = (
        Rules.parse(text, name).ground(VOCABULARY) for text, name in [("a = b.", "x"), ("\nb = a.", "y")]
    )
    with pytest.raises(C3GError, match=r"(?s)a -> b -> a.*x:1.*y:2"):
        causes_first(GroundRules(one.effects + two.effects))


@pytest.mark.parametrize("seed", range(20))
def test_components_are_the_mutually_reachable_keys(seed):
    rng = random.Random(seed)
    needs = {key: rng.sample(range(9), rng.randint(0, 2)) for key in range(9)}
    reach = np.linalg.matrix_power([[int(a == b or b in needs[a]) for b in needs] for a in needs], 9) > 0
    place = {key: index for index, group in enumerate(components(needs, needs)) for key in group}
    for a, b in np.argwhere(reach):
        assert place[b] == place[a] if reach[b, a] else place[b] < place[a]
    assert len(set(place.values())) == len({tuple(row) for row in reach & reach.T})


def test_a_file_reads_the_same_however_it_was_saved(tmp_path):
    clean = '% caps\n%* two\nlines *% :- a > 1, % why\n   job = "nurse".\n'
    path = tmp_path / "loan.lp"
    path.write_bytes(("\ufeff" + clean.replace("\n", "\r\n").replace(" ", "\u00a0")).encode())
    rules = pickle.loads(pickle.dumps(Rules.read(path)))
    assert str(rules) == clean
    assert rules.ground(VOCABULARY).constraints[0].source == Source("loan.lp", 3, ':- a > 1, job = "nurse".')


def test_long_sums_and_lists_do_not_count_as_nesting():
    names = [f"x{index}" for index in range(2000)]
    rules = Rules.parse(f"constant_sum(({', '.join(names)})). :- {' + '.join(names)} > 1.")
    assert len(rules.ground(dict.fromkeys(names, Kind())).constraints[0].body.sum.terms) == 2000
