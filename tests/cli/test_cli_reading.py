"""Files as people save them give the clean result or a message, and long ones give what one batch would."""

import json
import re
import unicodedata

import numpy as np
import pandas as pd
import pytest
from command_line import FILES, MODEL, PEOPLE, RULES, output, refusal, write, write_loan

import c3g
from c3g.causal import resolution
from c3g.cli import column, sheet
from c3g.cli.options import parser
from c3g.cli.table import Table

COMMANDS = {
    "explain": ["explain", *FILES, "--format", "json"],
    "check": ["check", "model.lp", "rules.lp", "--data", "people.csv"],
    "learn": ["learn", "people.csv", "--label", "verdict", "--ignore", "id", "name"],
}
HEADER, BODY = PEOPLE.split("\n", 1)
SEMICOLONS = PEOPLE.replace(",", ";")
ALIKE = {
    "byte-order mark": "\ufeff" + PEOPLE,
    "CRLF": PEOPLE.replace("\n", "\r\n"),
    "CR": PEOPLE.replace("\n", "\r"),
    "no last line end": PEOPLE.rstrip(),
    "empty rows": "\n,,,\n" + PEOPLE.replace("\n", "\n\n,,,,,,,,\n  \n"),
    "spaces": PEOPLE.replace(",", " , "),
    "no-break spaces": PEOPLE.replace(",", "\u00a0,"),
    "quotes": re.sub(r"[^,\n]+", r'"\g<0>"', PEOPLE),
    "empty columns": PEOPLE.replace("\n", ",,\n"),
    "trailing commas in the rows": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "trailing commas in the header": HEADER + ",,\n" + BODY,
    "decomposed accents": unicodedata.normalize("NFD", PEOPLE),
    "capital truth values": PEOPLE.replace("true", "TRUE").replace("false", "False"),
    "exponents": PEOPLE.replace("72000.5", "7.20005E+04"),
    **{f"missing as {mark}": PEOPLE.replace(",,", f",{mark},") for mark in ("?", "NA", "n/a", "NULL")},
}
NEEDS_OPTION = {
    "semicolons": (SEMICOLONS, ["--sep", ";"]),
    "tabs": (PEOPLE.replace(",", "\t"), ["--sep", "tab"]),
    "decimal commas": (re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', PEOPLE), ["--decimal", ","]),
    "thousands": (PEOPLE.replace("40000", '"40,000"'), ["--thousands", ","]),
    "UTF-16": (PEOPLE.encode("utf-16"), ["--encoding", "utf-16"]),
    "UTF-16 without a mark": (PEOPLE.encode("utf-16-le"), ["--encoding", "utf-16-le"]),
    "Windows-1252": (PEOPLE.encode("cp1252"), ["--encoding", "cp1252"]),
    "title": ("Loans\n\n" + PEOPLE, ["--skip", "2"]),
    "padded title": ("Loans,,,,,,,,\n" + PEOPLE, ["--skip", "1"]),
    "two title cells": ("Exported,today\nBy,me\n" + PEOPLE, ["--skip", "2"]),
    "another missing mark": (PEOPLE.replace(",,", ",#N/A,"), ["--missing", "#N/A"]),
}
REFUSED = {
    "mixed letter case": (PEOPLE.replace("Fox,nurse", "Fox,Nurse"), "both 'nurse' and 'Nurse'"),
    "a full stop": (PEOPLE.replace("Fox,nurse", "Fox,nurse."), "both 'nurse' and 'nurse.'"),
    "wide letters": (PEOPLE.replace("Fox,nurse", "Fox,\uff4eurse"), "Spell them alike"),
    "a dirty cell": (PEOPLE.replace("61000", "61k"), "row 3 has '61k'"),
    "currency": (PEOPLE.replace("61000", "$61000"), "row 3 has '$61000'"),
    "infinity": (PEOPLE.replace("61000", "inf"), "row 3 has 'inf'"),
    "a short row": (PEOPLE + "104,Flo\n", "people.csv:8: This row has 2 cells"),
    "a long row": (PEOPLE.replace("Bo Ng", "Ng, Bo"), "people.csv:4: This row has 10 cells"),
    "an open quote": (PEOPLE.replace("3.5,true,", '3.5,true,"'), "cannot be read as CSV"),
    "a total": (PEOPLE + "Total,,,14200,363000.5,,,,\n", "starts with 'Total'"),
    "two files joined": (PEOPLE + PEOPLE, "people.csv:8: This row repeats the column names"),
    "a name twice": (PEOPLE.replace("name", "debt"), "2 columns are named 'debt'"),
    "no rows": (HEADER, "row"),
    "nothing": ("", "is empty"),
}


@pytest.fixture(autouse=True)
def loan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_loan()


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("kind", ALIKE)
def test_the_same_table_gives_the_same_result(command, kind):
    clean = output(*COMMANDS[command])
    write("people.csv", ALIKE[kind])
    assert output(*COMMANDS[command]) == clean


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("kind", NEEDS_OPTION)
def test_the_message_names_the_option_that_gives_the_clean_result(command, kind):
    clean, (content, option) = output(*COMMANDS[command]), NEEDS_OPTION[kind]
    write("people.csv", content)
    assert option[0] in refusal(*COMMANDS[command])
    assert output(*COMMANDS[command], *option) == clean


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("kind", REFUSED)
def test_a_damaged_table_is_refused_with_its_cause(command, kind):
    content, cause = REFUSED[kind]
    write("people.csv", content)
    assert cause in refusal(*COMMANDS[command])


@pytest.mark.parametrize(
    "save", [lambda t: "\ufeff" + t, lambda t: t.replace("\n", "\r\n"), lambda t: t.replace(" ", "\u00a0", 1)]
)
def test_rule_files_as_editors_save_them(save):
    clean = output(*COMMANDS["explain"])
    write("model.lp", save(MODEL))
    write("rules.lp", save(RULES))
    assert output(*COMMANDS["explain"]) == clean


def test_a_rule_file_in_another_encoding_is_named():
    write("rules.lp", RULES.encode("cp1252"))
    assert "rules.lp:4: This is not UTF-8" in refusal(*COMMANDS["explain"])


def test_na_among_words_is_not_guessed():
    write("people.csv", PEOPLE.replace("Fox,nurse", "Fox,NA"))
    assert "--missing NA" in refusal(*COMMANDS["explain"])
    for option, job in ((["--missing", "NA"], None), (["--text", "job"], "NA")):
        assert json.loads(output(*COMMANDS["explain"], *option))[4]["original"]["job"] == job


def test_an_empty_rule_file_is_named():
    write("rules.lp", "")
    assert "rules.lp is empty" in refusal(*COMMANDS["explain"])


def test_names_in_another_case_are_offered():
    write("people.csv", HEADER.upper() + "\n" + BODY)
    assert "'BALANCE'" in refusal(*COMMANDS["explain"]).replace("`", "'")


def test_a_point_that_may_part_thousands_is_not_guessed():
    write("people.csv", SEMICOLONS.replace("10000", "10.000"))
    assert "--decimal , --thousands ." in refusal("explain", *FILES, "--sep", ";")
    clean = output("explain", *FILES, "--sep", ";", "--decimal", ".")
    assert "10,000" not in clean
    write("people.csv", SEMICOLONS.replace(".", ",").replace("10000", "10.000"))
    assert "10,000" in output("explain", *FILES, "--sep", ";", "--decimal", ",", "--thousands", ".")


def test_rows_are_read_the_way_the_data_has_them():
    write("data.csv", "doors,size\n2,big\n5more,small\nmany,big\nnone,big\n")
    write("model.lp", 'label(1) :- doors = "2", size = "big".  otherwise(0).')
    write("rows.csv", "doors,size\n2,big\n")
    asked = "explain", "model.lp", "rows.csv", "--data", "data.csv", "--format", "json", "--text", "doors"
    assert json.loads(output(*asked))[0]["outcome"] == 1
    write("rows.csv", "doors,size\n2,BIG\n")
    assert "both 'big' and 'BIG'" in refusal(*asked)


def drifting(size=300):
    """Each column shows its true nature only late in the file."""
    rng = np.random.default_rng(1)
    late = np.arange(size) > size - 20
    frame = pd.DataFrame(
        {
            "id": [f"{n:03}" for n in range(size, 0, -1)],
            "debt": rng.integers(0, 3, size) * 500,
            "balance": rng.integers(20_000, 70_000, size) + late * 20_000.25,
            "credit_score": np.where(late, np.nan, rng.integers(550, 700, size)),
            "rate": np.where(late, 2.5, rng.integers(0, 3, size)),
            "job": np.where(late, "café owner", rng.choice(["clerk", "nurse", "cook"], size)),
            "owner": rng.random(size) < 0.7,
            "branch": rng.choice([10, 20, 30], size, p=[0.2, 0.3, 0.5]),
            "blank": np.nan,
        }
    )
    frame.to_csv("people.csv", index=False, float_format="%.10g")
    write("rules.lp", RULES + "categorical(branch).")
    return frame


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(sheet, "CHUNK_CELLS", 9 * 64)
    monkeypatch.setattr(column, "MOST_VALUES", 50)
    monkeypatch.setattr(resolution, "SAMPLE_SIZE", 50)


@pytest.mark.parametrize("cost", ["l1", "mad"])
def test_chunks_give_the_answers_of_one_batch(small_chunks, cost):
    frame = drifting()
    batch = c3g.Explainer(c3g.RuleModel.read("model.lp"), frame, rules="rules.lp", cost=cost).counterfactuals(
        frame
    )
    output("explain", *FILES, "--cost", cost, "-o", "out.csv")
    streamed = pd.read_csv("out.csv", dtype={"id": str})
    pd.testing.assert_frame_equal(streamed[frame.columns], batch.states, check_dtype=False)
    assert streamed.c3g_status.tolist() == batch.status.tolist()
    np.testing.assert_allclose(streamed.c3g_cost, batch.cost, atol=1e-8)
    assert streamed.c3g_row.tolist() == list(range(1, len(frame) + 1))


def test_a_short_frame_stands_in_for_a_long_file(small_chunks):
    frame = drifting(3000)
    options = parser().parse_args(["explain", *FILES])
    data = Table(options.rows, options).as_data()
    assert len(data) < 100
    whole, short = (
        c3g.Explainer(c3g.RuleModel.read("model.lp"), each, rules="rules.lp")._binder.bound_model.causal
        for each in (frame, data)
    )
    for name in frame.columns.drop("id"):
        for field in ("span", "width", "step", "categories", "seen"):
            assert getattr(short[name], field) == getattr(whole[name], field), (name, field)


def test_a_typo_in_a_long_file_leaves_the_step_as_it_is(small_chunks):
    write("people.csv", "\n".join(["ratio", *(str(n / 1000) for n in range(1000)), "1e9"]))
    write("model.lp", "label(1) :- ratio >= 0.2, ratio <= 0.4.  otherwise(0).")
    assert "from 0.45 to 0.4 " in output("explain", "model.lp", "people.csv", "--row", 451)


def test_too_many_categories_are_named(small_chunks):
    drifting()
    write("rules.lp", ':- id = "007".')
    assert "too many" in refusal("explain", *FILES)
