"""`c3g plan` and `c3g common-sense`."""

import io
import json

import pandas as pd
import pytest
from borrowers import borrowers
from command_line import output, refusal, write

import c3g
from c3g.cli import sheet

X, _, Y = borrowers()
ASKED = "model.lp", "rows.csv", "--data", "data.csv", "--immutable", "age", "--target", "1"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X.assign(repaid=Y).to_csv("data.csv", index=False)
    X.head(8).to_csv("rows.csv", index=False)
    output("learn", "data.csv", "--label", "repaid", "-o", "model.lp")


@pytest.fixture
def explainer():
    return c3g.Explainer(c3g.FoldSE().fit(X, Y), X, immutable="age")


def test_every_format_gives_the_plans_of_the_learned_model(explainer):
    plans = explainer.plans(X.head(8), 1)
    assert plans.stability.notna().any()
    records = json.loads(output("plan", *ASKED, "--format", "json"))
    assert [record["text"] for record in records] == list(map(str, plans))
    table = pd.read_csv(io.StringIO(output("plan", *ASKED, "--format", "csv")))
    pd.testing.assert_series_equal(table.c3g_stability, plans.stability, check_names=False)
    assert table[X.columns].equals(plans.states)
    assert "Safety: the model accepts" in output("plan", *ASKED)
    assert "Plans for 8 rows" in output("plan", *ASKED, "--format", "html")


def test_a_long_file_is_drafted_from_as_it_is(explainer, monkeypatch):
    monkeypatch.setattr(sheet, "CHUNK_CELLS", 700)
    assert output("common-sense", *ASKED) == str(explainer.common_sense(1))


def test_the_drafted_rules_can_be_saved_and_used_in_their_place():
    output("common-sense", *ASKED, "-o", "sense.lp")
    assert output("plan", *ASKED, "--rules", "sense.lp", "--no-common-sense") == output("plan", *ASKED)


def test_refits_come_from_files():
    for number, refit in enumerate(c3g.retrain(c3g.FoldSE(), X, Y, n=2)):
        write(f"refit{number}.lp", str(refit.rules_))
    assert "2 of 2 retrained models" in output("plan", *ASKED, "--retrained", "refit0.lp", "refit1.lp")


def test_mistakes_name_the_option():
    assert "--stability" in refusal("plan", *ASKED, "--stability", "95")
    assert "--target" in refusal("common-sense", "model.lp", "data.csv")
