"""`c3g learn` does not learn from row numbers."""

import numpy as np
import pandas as pd
import pytest
from command_line import refusal, run

from c3g import RuleModel

ROWS = 500
rng = np.random.default_rng(0)
SHUFFLE = rng.permutation(ROWS)
COUNTERS = {
    "id": np.arange(ROWS),
    "Unnamed: 0": np.arange(ROWS) % 400,
    "": np.arange(ROWS),
    "n": np.arange(1, ROWS + 1),
    "case": np.arange(ROWS, 0, -1) + 1000,
    "kept after a filter": np.sort(rng.choice(5 * ROWS, ROWS, replace=False)),
    "PassengerId": np.sort(rng.choice(10**9, ROWS, replace=False)),
    "with a blank": np.append(np.arange(ROWS - 1), np.nan),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def sorted_by_label(**first):
    label = np.arange(ROWS) >= ROWS // 2
    score = np.where(np.arange(ROWS) % 10, label, ~label) * 50 + np.arange(ROWS) % 7
    return pd.DataFrame({**first, "score": score, "label": np.where(label, "yes", "no")})


def learned(frame, *options):
    frame.to_csv("data.csv", index=False)
    code, out, err = run("learn", "data.csv", "--label", "label", *options)
    assert code == 0, err
    return RuleModel.parse(out).features, err


@pytest.mark.parametrize("order", [np.arange(ROWS), SHUFFLE], ids=["sorted", "shuffled"])
@pytest.mark.parametrize("name", COUNTERS)
def test_row_numbers_are_left_out_and_named(name, order):
    features, said = learned(sorted_by_label(**{name: COUNTERS[name]}).iloc[order])
    assert features == ["score"]
    assert f"Left out {repr(name) if name else 'the unnamed first column'}, which" in said


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("income", np.sort(rng.choice(10**6, ROWS, replace=False))),
        ("age", np.arange(ROWS) // 10 + 18),
        ("branch_id", np.arange(ROWS) // 250),
        ("index", np.linspace(0, 1, ROWS)),
        ("paid", np.sort(rng.choice(10**6, ROWS, replace=False))),
    ],
)
def test_measurements_stay_even_if_they_are_sorted_or_all_differ(name, values):
    features, said = learned(sorted_by_label(**{name: values}))
    assert features == [name]
    assert "Left out" not in said


def test_keep_overrides_the_guess():
    assert learned(sorted_by_label(n=COUNTERS["n"]), "--keep", "n")[0] == ["n"]


def test_a_file_of_nothing_but_row_numbers_is_refused():
    sorted_by_label(id=COUNTERS["id"]).drop(columns="score").to_csv("data.csv", index=False)
    assert "--keep" in refusal("learn", "data.csv", "--label", "label")
