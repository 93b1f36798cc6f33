"""Files as people save them give the clean result or a message, and long ones give what one batch would."""

import json
import os
import re
import unicodedata
from functools import cache
from pathlib import Path
from threading import Thread

import numpy as np
import pandas as pd
import pytest
from command_line import FILES, MODEL, PEOPLE, RULES, output, refusal, run, write, write_loan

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
EUROPEAN = SEMICOLONS.replace(".", ",")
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
    "semicolons": SEMICOLONS,
    "tabs": PEOPLE.replace(",", "\t"),
    "bars": PEOPLE.replace(",", "|"),
    "Excel's line for the separator": "sep=;\n" + SEMICOLONS,
    "European Excel": "Kredite, Mai 2024;;;;;;;;\r\n\r\n" + EUROPEAN.replace("10000", "10.000"),
    "spaces between thousands": EUROPEAN.replace("10000", "10\u202f000"),
    "thousands": PEOPLE.replace("40000", '"40,000"'),
    "dollars": PEOPLE.replace("10000", '"$10,000.00"').replace("2500", "$2500"),
    "euros": EUROPEAN.replace("10000", "10.000,00 €").replace("2500", "2500 €"),
    "percent": re.sub(r"(,-?\d\.\d+)", r"\1%", PEOPLE),
    "the minus sign": PEOPLE.replace("-", "\u2212"),
    "padded amounts": PEOPLE.replace(",0,", ",000,").replace(",500,", ",0500,"),
    "UTF-16": PEOPLE.replace(",", "\t").encode("utf-16"),
    "title": "Loans\n\n" + PEOPLE,
    "two title cells": "Exported,today\nBy,me\n" + PEOPLE,
}
NEEDS_OPTION = {
    "decimal commas between commas": (re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', PEOPLE), ["--decimal", ","]),
    "UTF-16 without a mark": (PEOPLE.encode("utf-16-le"), ["--encoding", "utf-16-le"]),
    "Windows-1252": (EUROPEAN.encode("cp1252"), ["--encoding", "cp1252"]),
    "a title wider than the table": ("a,b,c,d,e,f,g,h,i,j\n" + PEOPLE, ["--skip", "1"]),
    "a wide title": ("a,b,c,d,e,f\n" + PEOPLE, ["--skip", "1"]),
    "another missing mark": (PEOPLE.replace(",,", ",#N/A,"), ["--missing", "#N/A"]),
    "no names": (BODY, ["--names", *HEADER.split(",")]),
    "notes": (PEOPLE + "\nSource: the bank, 2024\nAll rights reserved\n", ["--skip-footer"]),
    "padded notes": (PEOPLE + ",,,,,,,,\nSource: the bank,,,,,,,,\n", ["--skip-footer"]),
    "totals": (PEOPLE + "Total,,,14200,363000.5,,,,\n", ["--skip-footer"]),
}
REFUSED = {
    "mixed letter case": (PEOPLE.replace("Fox,nurse", "Fox,Nurse"), "both 'nurse' and 'Nurse'"),
    "a full stop": (PEOPLE.replace("Fox,nurse", "Fox,nurse."), "both 'nurse' and 'nurse.'"),
    "wide letters": (PEOPLE.replace("Fox,nurse", "Fox,\uff4eurse"), "Spell them alike"),
    "a dirty cell": (PEOPLE.replace("61000", "61k"), "row 3 has '61k'"),
    "two currencies": (PEOPLE.replace("61000", "$61000").replace("15000", "15000 €"), "with € and $"),
    "shares and percent": (PEOPLE.replace("61000", "61%"), "with % and no unit"),
    "a note between rows": (PEOPLE.replace("101,", "Second page\n101,"), "people.csv:5: This row has 1 cell"),
    "infinity": (PEOPLE.replace("61000", "inf"), "row 3 has 'inf'"),
    "a short row": (PEOPLE + "104,Flo\n", "people.csv:8: This row has 2 cells"),
    "a long row": (PEOPLE.replace("Bo Ng", "Ng, Bo"), "people.csv:4: This row has 10 cells"),
    "an open quote": (PEOPLE.replace("3.5,true,", '3.5,true,"'), "A quote is left open in line 6"),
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


@cache
def clean_output(command):
    return output(*COMMANDS[command])


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("kind", ALIKE)
def test_the_same_table_gives_the_same_result(command, kind):
    clean = clean_output(command)
    write("people.csv", ALIKE[kind])
    assert output(*COMMANDS[command]) == clean


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("kind", NEEDS_OPTION)
def test_the_message_names_the_option_that_gives_the_clean_result(command, kind):
    clean, (content, option) = clean_output(command), NEEDS_OPTION[kind]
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


def test_names_in_another_letter_case_are_matched_and_kept_in_csv():
    asked = "explain", *FILES, "--id", "name", "--immutable", "rate"
    text, table = output(*asked), output(*asked, "--format", "csv")
    write("people.csv", HEADER.upper() + "\n" + BODY)
    assert output(*asked) == text
    assert output(*asked, "--format", "csv") == table.replace(HEADER, HEADER.upper())


def test_fold_prolog_does_not_lower_the_case_of_a_name():
    write("people.csv", PEOPLE.replace("balance", "Balance"))
    write("model.pl", "verdict(X,'rejected') :- balance(X,N1), N1=<59999.0.")
    assert "Raise Balance" in output("explain", "model.pl", "people.csv", "--otherwise", "approved")


def read(content, *options, name="table.csv"):
    write(name, content)
    options = parser().parse_args(["learn", name, "--label", "a", *options])
    return Table(options.data, options)


@pytest.mark.parametrize("content", ["a;b\n10.000;1\n500;2", 'a,b\n"10,000",1\n500,2', "a\tb\n10,000\t1"])
def test_a_mark_that_may_part_thousands_is_not_guessed(content):
    assert "--decimal" in read(content).columns["a"].doubt()
    assert {read(content, "--decimal", mark).whole().a.iloc[0] for mark in ".,"} == {10, 10_000}


def test_the_data_settles_the_decimal_mark_of_a_few_rows():
    write("data.csv", EUROPEAN)
    write("people.csv", "\n".join(EUROPEAN.replace("10000", "10.000").replace("1,5", "1").split("\n")[:2]))
    assert "from 10,000 to 0" in output("explain", *FILES, "--data", "data.csv")


@pytest.mark.parametrize(
    "cells",
    [
        ["0", "1", "2", "3+"] * 5,
        ["2", "3", "4", "5more"] * 5,
        [*map(str, range(3450, 3465)), "A/5 21171", "PC 17599", "STON/O2. 3101282", "C.A. 2343"],
        ["03.01.2024", "14.02.2024", "28.02.2024"],
    ],
)
def test_categories_with_digits_are_text(cells):
    table = read("\n".join(["a", *cells]))
    assert table.columns["a"].doubt() is None
    assert table.whole().a.tolist() == cells


def test_percentages_that_are_categories_are_not_read_as_numbers():
    write("people.csv", "cut\n10%\n20%")
    write("model.lp", "label(1) :- cut = 10.  otherwise(0).")
    write("rules.lp", "categorical(cut).")
    assert "--text 'cut'" in refusal("explain", *FILES)


def test_a_quote_left_open_in_a_long_file_is_named():
    with pytest.raises(c3g.C3GError, match=r"Line 3: .* left open"):
        read('a,b\n1,2\n3,"4\n' + "5,6\n" * 40_000)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_rows_may_come_through_a_pipe():
    os.mkfifo("pipe")
    Thread(target=write, args=("pipe", PEOPLE), daemon=True).start()
    assert output("explain", "model.lp", "pipe") == output("explain", "model.lp", "people.csv")


def test_a_frequent_word_among_many_amounts_is_not_taken_for_a_category():
    cells = [*map(str, range(100)), *["unknown"] * 50]
    assert "row 101 has 'unknown'" in read("\n".join(["a", *cells])).columns["a"].doubt()


@pytest.mark.parametrize("names", ["0,1,2", "a,2023,2024", ",a,b"])
def test_names_may_be_numbers_that_count_on(names):
    assert read(f"{names}\n5,7,9\n1,1,2").names == names.split(",")


def test_words_without_names_are_noticed():
    with pytest.raises(c3g.C3GError, match="--names"):
        read("high,small,bad\nhigh,big,good\nlow,small,bad")


def test_what_is_left_out_or_read_in_percent_is_said():
    write("people.csv", "Loans\n" + ALIKE["percent"] + "The end")
    said = run(*COMMANDS["explain"], "--skip-footer")[2]
    assert "people.csv:2: The table starts here" in said
    assert "people.csv:9: The table ends above" in said
    assert "'rate' is read in percent" in said


def test_the_option_for_a_footer_drops_no_row():
    assert output(*COMMANDS["explain"], "--skip-footer") == output(*COMMANDS["explain"])


@pytest.mark.parametrize("suffix", [".csv.gz", ".zip", ".parquet", ".XLSX"])
def test_other_formats_give_the_same_result(suffix):
    pytest.importorskip("pyarrow")
    frame, name = pd.read_csv("people.csv", dtype={"id": str}), f"people [1]{suffix}"
    if suffix == ".parquet":
        frame.astype({"rate": "float32", "job": "category"}).to_parquet(name)
    elif suffix == ".XLSX":
        with open(name, "wb") as file:
            frame.to_excel(file, index=False, startrow=2, startcol=1)
    else:
        frame.to_csv(name, index=False)
    for command in COMMANDS.values():
        assert output(*(name if word == "people.csv" else word for word in command)) == output(*command)
    write(name, Path(name).read_bytes()[:-40])
    assert f"{name} cannot be read" in refusal("explain", "model.lp", name)


def test_a_workbook_of_several_tables_needs_a_choice():
    with pd.ExcelWriter("book.xlsx") as book:
        pd.DataFrame({"about": ["loans"]}).to_excel(book, sheet_name="Cover", index=False)
        pd.read_csv("people.csv").to_excel(book, sheet_name="Loans", index=False)
    clean = output("explain", "model.lp", "people.csv")
    assert output("explain", "model.lp", "book.xlsx") == clean
    with pd.ExcelWriter("book.xlsx", mode="a") as book:
        pd.read_csv("people.csv").head(2).to_excel(book, sheet_name="June", index=False)
    assert "'Loans', 'June'" in refusal("explain", "model.lp", "book.xlsx")
    assert output("explain", "model.lp", "book.xlsx", "--sheet", "Loans") == clean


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


def test_percentiles_are_those_of_the_whole_file(small_chunks):
    frame = drifting()
    write("model.lp", "label(1) :- credit_score >= 690.  otherwise(0).")
    explainer = c3g.Explainer(c3g.RuleModel.read("model.lp"), frame, cost="percentile")
    found = output(
        "explain", "model.lp", "people.csv", "--cost", "percentile", "--row", 1, "--format", "json"
    )
    assert json.loads(found)[0]["cost"] == pytest.approx(explainer.counterfactual(frame.iloc[0]).cost)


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
