"""`c3g reasons` and `c3g notice`, beside the same calls in Python."""

import io
import json
import os
from pathlib import Path

import pandas as pd
import pytest
from command_line import FILES, PEOPLE, output, refusal, write, write_loan

import c3g
from c3g.cli import sheet

ASKED = *FILES, "--target", "approved"


@pytest.fixture(autouse=True)
def people(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sheet, "CHUNK_CELLS", 20)
    write_loan()
    return pd.read_csv("people.csv", dtype={"id": str})


@pytest.fixture
def explainer(people):
    return c3g.Explainer(c3g.RuleModel.read("model.lp"), people, rules="rules.lp")


def letters():
    return {path.name: path.read_text(encoding="utf-8") for path in sorted(Path("letters").iterdir())}


def test_reasons_in_every_format(explainer, people):
    expected = explainer.principal_reasons(people, "approved", k=2)
    asked = "reasons", *ASKED, "-k", 2, "--format"
    assert json.loads(output(*asked, "json")) == [
        {"row": number, **each.to_dict()} for number, each in enumerate(expected, 1)
    ]
    assert " ".join(str(expected[0]).split()) in " ".join(output(*asked, "text").split())
    assert output(*asked, "html").count("<h2>") == len(people)
    table = pd.read_csv(io.StringIO(output(*asked, "csv")), dtype={"id": str})
    pd.testing.assert_frame_equal(table[people.columns], people)
    assert table.c3g_accepted.tolist() == expected.accepted.tolist()
    for rank, lines in expected.table.groupby("rank"):
        assert table[f"c3g_reason_{rank}"].dropna().to_dict() == lines.reason.to_dict()
        assert table[f"c3g_value_{rank}"].dropna().index.equals(lines.index)


def test_a_truth_value_is_told_from_a_number_among_the_reasons():
    write("model.lp", "label(0) :- late = true.  label(0) :- years < 2.  otherwise(1).")
    write("people.csv", "late,years\ntrue,5\nfalse,1\nfalse,7")
    table = output("reasons", "model.lp", "people.csv", "--target", 1, "--format", "csv")
    assert pd.read_csv(io.StringIO(table)).c3g_value_1.dropna().tolist() == ["True", "1"]


def test_an_id_stays_text_in_the_page_of_reasons():
    write("people.csv", PEOPLE.replace("Bo Ng", "<b>Bo</b>"))
    assert "&lt;b&gt;Bo" in output("reasons", *ASKED, "--id", "name", "--format", "html")


@pytest.mark.parametrize(("template", "suffix"), [("text", ".txt"), ("html", ".html")])
def test_each_refused_row_gets_its_letter(explainer, people, template, suffix):
    output("notice", *ASKED, "-o", "letters", "--format", template, "--id", "id")
    assert list(letters()) == [f"{name}{suffix}" for name in ("1-007", "3-013", "4-101")]
    assert list(letters().values()) == explainer.notices(people, "approved", template=template).tolist()


def test_ids_cannot_leave_the_folder_or_collide(people):
    people.assign(name=["../../Zoë", "", "../../Zoë", "x" * 500, "", ""]).to_csv("people.csv", index=False)
    before = os.listdir()
    output("notice", *ASKED, "-o", "letters", "--id", "name")
    assert list(letters()) == ["1-Zoe.txt", "3-Zoe.txt", f"4-{'x' * 60}.txt"]
    assert sorted(os.listdir()) == sorted([*before, "letters"])


def test_a_template_gets_the_row_and_the_fields():
    write("letter.md.j2", "{{ fields.bank }} to {{ row.name }}")
    output("notice", *ASKED, "-o", "letters", "--template", "letter.md.j2", "--field", "bank=A=B", "--row", 3)
    assert letters() == {"3.md": "A=B to Bo Ng"}


def test_no_letter_is_replaced_and_a_failed_run_leaves_none():
    write("letter.txt", "{{ 1 / row.debt }}")
    assert "--template fails at line 1" in refusal(
        "notice", *ASKED, "-o", "letters", "--template", "letter.txt"
    )
    assert letters() == {}
    write("letters/1.txt", "sent")
    assert "not an empty folder" in refusal("notice", *ASKED, "-o", "letters")
    assert letters() == {"1.txt": "sent"}


def test_a_notice_needs_a_target():
    assert "--target" in refusal("notice", *FILES, "-o", "letters")
