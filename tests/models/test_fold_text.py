"""The Prolog that the FOLD tools print."""

import pickle

import numpy as np
import pandas as pd
import pytest

from c3g import C3GError, RuleModel
from c3g.language.ground import Kind

PEOPLE = pd.DataFrame(
    {
        "Home Town": ["New York", "Bonn", "Bonn", None],
        "Class": [3, 1, 3, 1],
        "Age": [20, 27, 40, None],
        "Mother's job (code)": ["it's", "a, b", "<=50K", "?"],
        "capital-gain": [0, 1e-6, -5, 0],
        "Member": [True, False, True, False],
    }
)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("home_town(X,'Bonn')", [0, 1, 1, 0]),
        ("not home_town(X,'Bonn')", [1, 0, 0, 1]),
        ("home_town(X,'new_york')", [1, 0, 0, 0]),
        ("home_town(X,null)", [0, 0, 0, 1]),
        ("home_town(X,'')", [0, 0, 0, 1]),
        ("class(X,'3')", [1, 0, 1, 0]),
        ("class(X,3)", [1, 0, 1, 0]),
        ("member(X,'True')", [1, 0, 1, 0]),
        ("age(X,N1), N1=<27.0", [1, 1, 0, 0]),
        ("age(X,N1),N1>20.0,N1=<27.0", [0, 1, 0, 0]),
        ("age(X,N1), not(N1=<27.0)", [0, 0, 1, 1]),
        ("age(X,N1),\n    not(N1>20.0)", [1, 0, 0, 1]),
        ("age(X,'?')", [0, 0, 0, 1]),
        ("mother's_job_(code)(X,'it's')", [1, 0, 0, 0]),
        ("not mother's_job_(code)(X,'a, b'), not mother's_job_(code)(X,'?')", [1, 0, 1, 0]),
        ("capital-gain(X,N4), N4>-1.5, N4=<1e-07", [1, 0, 0, 1]),
        ("capital_gain(X,N4), N4>0", [0, 1, 0, 0]),
        ("class(X,'3'), not ab1(X,'True').\nab1(X,'True') :- age(X,N1), N1>30", [1, 0, 0, 0]),
        (
            "not ab2(X). % nested\nab1(X) :- class(X,'1').\nab2(X) :- age(X,N0), N0>20, not ab1(X)",
            [1, 1, 0, 1],
        ),
        ("", [0, 0, 0, 0]),
    ],
)
def test_each_form_of_literal(body, expected):
    model = RuleModel.parse(f"survived(X,'1') :- {body}.", otherwise=0)
    resolved = model.resolved(PEOPLE)
    assert set(resolved.form.features) <= set(PEOPLE)
    for each in [model, resolved]:
        for copy in [each, RuleModel.parse(str(each)), pickle.loads(pickle.dumps(each))]:
            assert copy == each
            assert copy.predict(PEOPLE).tolist() == expected
    assert [model.predict(PEOPLE[row : row + 1])[0] for row in range(4)] == expected


def test_a_row_or_a_vocabulary_gives_the_spellings_too():
    model = RuleModel.parse("label(X,'p') :- home_town(X,'new_york'), class(X,'3').", "e")
    expected = RuleModel.parse('label("p") :- `Home Town` = "New York", `Class` = 3.', "e")
    assert model.resolved({"Home Town": "New York", "Class": 1}) == expected
    assert model.resolved({"Home Town": Kind(("Bonn", "New York")), "Class": Kind()}) == expected


def test_several_classes_in_order():
    text = "kind(X,'old') :- age(X,N0), N0>30.\nkind(X,'third') :- class(X,'3')."
    model = RuleModel.parse(text, "other").resolved(["Age", "Class"])
    assert model.predict(PEOPLE).tolist() == ["third", "other", "old", "other"]
    assert [decision.source.line for decision in model.form.decisions] == [1, 2]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("label(X,'p') :- agee(X,'1').", "No column matches agee. Did you mean 'Age'"),
        ("label(X,'p') :- class(X,'1').", "'Class' or 'class'"),
        ("label(X,'p') :- not ab1(X,'True').", "Unknown predicate ab1"),
        ("label(X,'p') :- age(X,'1') age(X,'2').", "Expected a literal"),
        ("label(X,'p') :- N1>2.", "N1 has no column"),
        ("label(X,'p') :- age(X,'1')", "full stop"),
        ("label(X,'p') :- age(X,\u20191\u2019).", "curly quote"),
        ("label(X,'p') :- ab1(X).\nab1(X) :- not ab1(X).", ":2: .*cycle"),
        ("label(X,'p') :- age(X,'1').\nother(X,'p') :- age(X,'2').", "one target"),
    ],
)
def test_mistakes(text, words):
    with pytest.raises(C3GError, match=words):
        RuleModel.parse(text, "e").resolved([*PEOPLE, "class"])


def test_agrees_with_foldrpp(tmp_path):
    foldrpp = pytest.importorskip("foldrpp")
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "Eye Colour": rng.choice(["Light Blue", "Brown", "?"], 400),
            "Deck": rng.integers(1, 4, 400),
            "Fare (USD)": np.where(rng.random(400) < 0.1, np.nan, rng.normal(0, 9, 400).round(1)),
        }
    )
    score = (frame["Fare (USD)"] > 2) * 1 + (frame["Deck"] == 2) + (frame["Eye Colour"] != "Brown")
    frame.assign(y=np.where(score + rng.normal(0, 0.4, 400) > 1.5, "p", "n")).to_csv(
        tmp_path / "a", index=False
    )
    learner = foldrpp.Foldrpp(["Eye Colour", "Deck"], ["Fare (USD)"], "y", "p")
    rows = learner.load_data(tmp_path / "a")
    learner.fit(rows)
    model = RuleModel.parse("\n".join(learner.asp()), otherwise="n")
    assert len(model.form.features) == 3
    assert (model.predict(frame) == "p").tolist() == learner.predict(rows)
