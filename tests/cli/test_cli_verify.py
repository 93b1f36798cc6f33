"""`c3g verify` on what the other commands have written."""

import json
from pathlib import Path

import pytest
from command_line import FILES, MODEL, RULES, output, refusal, run, write, write_loan

from c3g.cli import sheet, verify

VERIFY = "verify", "model.lp", "records.json", "--rules", "rules.lp", "--data", "people.csv"


@pytest.fixture(autouse=True)
def records(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(verify, "RECORDS_AT_ONCE", 4)
    write_loan()
    output("explain", *FILES, "--target", "approved", "-o", "records.json")
    return json.loads(Path("records.json").read_bytes())


@pytest.mark.parametrize("command", ["explain", "plan", "semifactual", "alternatives", "reasons", "why"])
def test_the_records_of_each_command_hold_also_for_a_long_file(command, monkeypatch):
    monkeypatch.setattr(sheet, "CHUNK_CELLS", 20)
    options = "--weight", "debt=2", "--immutable", "job"
    output(command, *FILES, *options, "--row", 1, 3, "-o", "records.json")
    told = output(*VERIFY, *options)
    assert "records hold." in told
    assert "--data" not in told


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("model.lp", MODEL.replace("60000", "65000"), "The model has changed"),
        ("rules.lp", RULES.replace("620", "610"), "The rules in rules.lp have changed"),
    ],
)
def test_a_change_fails_the_run_and_is_named(name, content, cause):
    write(name, content)
    code, told, _ = run(*VERIFY)
    assert code == 1
    assert f"Record 1 (row 1): {cause}" in told
    assert "0 of 6 records hold." in told


def test_only_the_edited_record_fails(records):
    records[3]["state"]["balance"] = 50000
    write("records.json", json.dumps(records, indent=2))
    code, told, _ = run(*VERIFY, "--format", "json")
    assert code == 1
    assert [each["row"] for each in json.loads(told) if not each["ok"]] == [4]


def test_other_options_are_named_as_flags():
    assert "without the rules in --immutable" in run(*VERIFY, "--immutable", "job")[1]
    assert "--data" in refusal(*VERIFY[:-2])


@pytest.mark.parametrize(
    "save",
    [
        lambda records: "\n".join(map(json.dumps, records)),
        lambda records: "\ufeff" + json.dumps({"answers": records}),
        lambda records: json.dumps(records).encode("utf-16"),
    ],
)
def test_records_as_other_programs_store_them(records, save):
    write("records.json", save(records))
    assert output(*VERIFY).startswith("6 of 6 records hold.")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text.rpartition(",\n")[0], "cut short"),
        (lambda text: text[:-20], "records.json:7: This is not JSON"),
        (lambda text: "[]", "no records"),
        (lambda text: "[1]", "RECORDS.json"),
    ],
)
def test_what_holds_no_records_is_refused(damage, cause):
    write("records.json", damage(Path("records.json").read_text(encoding="utf-8")))
    assert cause in refusal(*VERIFY)
