import pickle
import random

import numpy as np
import pandas as pd
import pytest

from c3g import C3GError, RuleModel
from c3g.language.evaluate import Truth
from c3g.language.formulas import AllOf, AnyOf, Compare, Helper, Missing, Not
from c3g.language.ground import Decision, Kind, Source
from c3g.models.forms import DecisionList

LOAN = """% who is approved
label("review") :- income >= 90.
label("yes") :- income > 30, not ab1.
ab1 :- defaults > 0, job != "pilot".
otherwise("no")."""
PEOPLE = pd.DataFrame(
    {
        "income": [95, 50, 50, 50, 10, None, 50],
        "defaults": [1, 0, 1, 1, 0, 0, 1],
        "job": ["clerk", "clerk", "clerk", "pilot", "pilot", "pilot", None],
    }
)
OUTCOMES = ["review", "yes", "no", "yes", "no", "no", "no"]


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame,
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.astype("category"),
        lambda frame: frame.astype(object).iloc[:, ::-1].set_axis([0] * 7),
        lambda frame: frame.assign(income=["95", "50", "50.0", " 50", "10", " ", "5e1"]),
    ],
)
def test_the_first_rule_that_holds_wins_whatever_the_dtypes(convert):
    assert RuleModel.parse(LOAN).predict(convert(PEOPLE)).tolist() == OUTCOMES


def test_no_rules_and_no_rows():
    assert RuleModel.parse("", otherwise=0).predict(PEOPLE).tolist() == [0] * 7
    assert RuleModel.parse(LOAN).predict(PEOPLE[:0]).tolist() == []


def test_labels_keep_their_types():
    model = RuleModel.parse('label(1) :- income > 60. label("a") :- income > 20.', otherwise=np.False_)
    assert list(map(repr, model.predict(PEOPLE.iloc[[0, 1, 4]]))) == ["1", "'a'", "False"]


def test_tables_orders_sums_and_counts_need_no_data():
    model = RuleModel.parse(
        """ordered(job, ("clerk", "nurse", "pilot")). desk("clerk").
        label(1) :- job > "nurse", income > 40 * defaults.
        label(2) :- #count{1 : desk(job); 2 : defaults = 1; 3 : income > 60} >= 2. otherwise(3)."""
    )
    assert model.predict(PEOPLE).tolist() == [2, 3, 2, 1, 1, 3, 3]
    assert [each.kind for each in model.declarations] == ["ordered"]
    assert RuleModel.from_decisions(model.form).predict(PEOPLE).tolist() == [2, 3, 2, 1, 1, 3, 3]


def test_equality_ignores_layout_and_survives_pickling():
    model = RuleModel.parse(LOAN)
    same = RuleModel.parse(LOAN.partition("\n")[2].replace("\n", " ").replace('otherwise("no").', ""), "no")
    assert model == same == RuleModel.parse(str(same)) == pickle.loads(pickle.dumps(model))
    assert hash(model) == hash(same)
    assert model != RuleModel.parse(LOAN.replace("> 30", ">= 30"))


def test_the_deepest_model_predicts_and_pickles():
    chain = "".join(f"h{level} :- income > 1, not h{level + 1}. " for level in range(49))
    model = pickle.loads(pickle.dumps(RuleModel.parse(f"label(1) :- h0. {chain} h49 :- income > 60.", 0)))
    assert model.predict(PEOPLE[:2]).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("label(1) :- was(a) > 1. otherwise(0).", "present values"),
        ("label(1) :- changed(a). otherwise(0).", "present values"),
        ("a = 1 :- b = 1. otherwise(0).", "no effects"),
        ("label(1) :- a > 1.", "otherwise="),
        ("otherwise(0). otherwise(1).", "already"),
        ("otherwise(0) :- a > 1.", "no conditions"),
        ("lable(1) :- a > 1. otherwise(0).", r"Write label\("),
        ('label(1) :- a > "low". otherwise(0).', r"ordered\(a"),
        ("t(1). label(1) :- a = A, not t(A). otherwise(0).", r"categories\(a"),
    ],
)
def test_mistakes_in_a_model(text, words):
    with pytest.raises(C3GError, match=words):
        RuleModel.parse(text)


def test_otherwise_must_agree_with_the_text():
    with pytest.raises(C3GError, match="Drop otherwise='yes'"):
        RuleModel.parse(LOAN, otherwise="yes")


@pytest.mark.parametrize(
    ("frame", "words"),
    [
        (PEOPLE.rename(columns={"income": "Income"}), "'income', which is missing. Did you mean 'Income'"),
        (pd.concat([PEOPLE, PEOPLE.job], axis=1), "twice"),
        (PEOPLE.assign(income="1,200"), "holds '1,200'"),
        (PEOPLE.assign(income=pd.Timestamp("2020-01-01")), "as a number"),
        (PEOPLE.to_numpy(), "DataFrame"),
    ],
)
def test_frames_that_cannot_be_read(frame, words):
    with pytest.raises(C3GError, match=words):
        RuleModel.parse(LOAN).predict(frame)


def test_text_that_meets_its_number_is_not_silently_unequal():
    with pytest.raises(C3GError, match="without quotes"):
        RuleModel.parse('label(1) :- defaults = "1".', 0).predict(PEOPLE)


def test_check_points_at_unknown_features_and_categories():
    model = RuleModel.parse(LOAN, name="m.lp")
    known = {"income": Kind(), "defaults": Kind((0, 1, 2)), "job": Kind(("clerk", "pilot"))}
    model.check(known)
    with pytest.raises(C3GError, match=r'm\.lp:4: .*Did you mean "Pilot"'):
        model.check(known | {"job": Kind(("Pilot",))})
    with pytest.raises(C3GError, match=r"m\.lp:2: Unknown feature income"):
        model.check({"job": known["job"]})
    RuleModel.from_decisions(model.form).check({})


NAMES = [
    "a",
    "not",
    "true",
    "X",
    "Debt/Income (%)",
    "tick ` \\ tock",
    "line\nbreak",
    "no\u00a0break",
    "label",
]
TEXTS = ["", 'say "hi"', "it's (X,'a')", "\\n", "\u201cq\u201d", "\0\r\ufeff", "% no. :-", "\U0001f600", "3"]
NUMBERS = [0, -1, 0.1 + 0.2, 1e-300, 1e23, 2.0**60 + 256, np.float32(0.1), np.int64(7), np.inf, -np.inf]


def random_formula(rng, depth):
    if depth == 0 or rng.random() < 0.2:
        number = Compare(rng.choice(NAMES[:5]), rng.choice(["=", "<", "<=", ">", ">="]), rng.choice(NUMBERS))
        return rng.choice([number, Compare(rng.choice(NAMES[5:]), "=", rng.choice(TEXTS)), Missing("a")])
    parts = tuple(random_formula(rng, depth - 1) for _ in range(rng.choice([0, 1, 2, 2, 2, 3])))
    name = rng.choice(["ab1", "not", "Odd name", "case1", "label", ""])
    return rng.choice([AllOf(parts), AnyOf(parts), Helper(name, parts), Not(AllOf(parts))])


@pytest.mark.parametrize("seed", range(60))
def test_any_learned_model_parses_back(seed):
    rng = random.Random(seed)
    decisions = [Decision(rng.choice(TEXTS), random_formula(rng, 3), Source("")) for _ in range(3)]
    form = DecisionList(tuple(decisions), "else")
    columns = {name: np.array(rng.choices([*NUMBERS, np.nan], k=80), float) for name in NAMES[:5]}
    columns |= {name: np.array(rng.choices([*TEXTS, None], k=80), object) for name in NAMES[5:]}
    expected = [form.labels[index] for index in form.decide(Truth(80, columns))]

    model = RuleModel.from_decisions(form)
    again = RuleModel.parse(str(model))
    assert again == model
    assert model.predict(pd.DataFrame(columns)).tolist() == expected
    assert again.predict(pd.DataFrame(columns)).tolist() == expected
    assert [d.source for d in again.form.decisions] == [d.source for d in model.form.decisions]


def test_prolog_keeps_the_order_of_rules_and_reads_back():
    model = RuleModel.parse(LOAN + 'label("no") :- missing(job). label("yes") :- not income <= 20.')
    assert model.to_prolog().splitlines()[:2] == [
        "label(X,'review') :- rule1(X).",
        "label(X,'yes') :- rule2(X), not rule1(X).",
    ]
    assert "rule1(X) :- income(X,N1), N1 #>= 90." in model.to_prolog()
    assert RuleModel.parse(model.to_prolog(), "no").predict(PEOPLE).tolist() == model.predict(PEOPLE).tolist()
