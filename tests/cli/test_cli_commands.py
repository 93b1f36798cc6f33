"""Each command beside the same call in Python, and how a run ends."""

import csv
import io
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command_line import FILES, PEOPLE, RULES, output, refusal, run, write, write_loan

import c3g
from c3g.cli import questions, sheet

C3G = sys.executable, "-m", "c3g"


@pytest.fixture(autouse=True)
def people(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_loan()
    return pd.read_csv("people.csv", dtype={"id": str})


@pytest.fixture
def explainer(people):
    return c3g.Explainer(c3g.RuleModel.read("model.lp"), people, rules="rules.lp")


def answers(*arguments):
    found = json.loads(output(*arguments, "--format", "json"))
    return [{key: value for key, value in each.items() if key != "row"} for each in found]


@pytest.mark.parametrize(
    ("command", "method"),
    [
        (["explain"], "counterfactuals"),
        (["semifactual"], "semifactuals"),
        (["alternatives"], "alternatives"),
        (["audit", "--features", "debt"], "audit"),
    ],
)
@pytest.mark.parametrize(
    ("options", "limits"),
    [("", (None, None)), ("--work-limit 2", (None, 2)), ("--time-limit 3 --work-limit 2", (3, 2))],
)
def test_limits_on_time_and_work_reach_the_explainer(monkeypatch, command, method, options, limits):
    asked, real = set(), getattr(c3g.Explainer, method)

    def spy(*arguments, **keywords):
        asked.add((keywords["time_limit"], keywords["work_limit"]))
        return real(*arguments, **keywords)

    monkeypatch.setattr(c3g.Explainer, method, spy)
    output(command[0], *FILES, *command[1:], *options.split())
    assert asked == {limits}


def test_an_excerpt_of_the_users_rules_is_not_reworded_as_flags():
    write("rules.lp", ":- `data` > 1, `target` > 2.")
    assert "\n    :- `data` > 1, `target` > 2.\n" in refusal("explain", *FILES)


def test_a_wrong_option_is_not_blamed_on_a_doubtful_column_that_nothing_reads():
    write("people.csv", PEOPLE.replace("Ann Lee", "bo ng"))
    assert "Did you mean 'approved'" in refusal("explain", *FILES, "--target", "aproved")
    write("rules.lp", "immutable(dept).")
    assert "Did you mean debt" in refusal("explain", *FILES)


def test_help_imports_no_heavy_library():
    shown = subprocess.run([*C3G[:1], "-X", "importtime", *C3G[1:], "--help"], capture_output=True, text=True)
    assert "explain" in shown.stdout
    assert not any(name in shown.stderr for name in ("numpy", "pandas", "clingo", "lark"))


def test_the_demo_explains_adult_without_scikit_learn():
    shown = subprocess.run([*C3G[:1], "-X", "importtime", *C3G[1:], "demo"], capture_output=True, text=True)
    assert shown.returncode == 0
    assert "capital_gain <= 6849" in shown.stdout
    assert shown.stdout.count("Person ") == 3
    assert "sklearn" not in shown.stderr


def test_a_learned_file_is_what_foldse_learns(people):
    output("learn", "people.csv", "--label", "verdict", "--ignore", "id", "name", "-o", "learned.lp")
    fitted = c3g.FoldSE().fit(people.drop(columns=["id", "name", "verdict"]), people.verdict)
    assert c3g.RuleModel.read("learned.lp") == fitted.rules_
    assert [each["outcome"] for each in answers("explain", "learned.lp", "people.csv")] == list(
        people.verdict
    )


def test_check_counts_each_row_once_for_each_rule():
    write("rules.lp", RULES + 'credit_score >= 650 :- job = J, low(J).\nlow("clerk"; "café owner").')
    lines = output("check", "rules.lp", "--data", "people.csv").splitlines()[1:]
    counts = {line.split()[1]: int(line.split()[0]) for line in lines}
    assert counts == {"rules.lp:1": 0, "rules.lp:3": 0, "rules.lp:4": 1, "rules.lp:5": 3}
    assert lines[-2].endswith("(first: row 3)")


def test_check_finds_errors_with_and_without_data():
    write("rules.lp", "immutable(dept).")
    assert "--data" in output("check", "rules.lp", "model.lp")
    assert "debt" in refusal("check", "rules.lp", "--data", "people.csv")
    write("rules.lp", "immutable(debt")
    assert "rules.lp:1" in refusal("check", "rules.lp")


def test_explain_passes_on_every_option(people):
    explainer = c3g.Explainer(
        c3g.RuleModel.read("model.lp"),
        people,
        rules="rules.lp",
        cost="l2",
        immutable="job",
        ranges={"rate": (-1, 1)},
    )
    limits = {"actionable": ["debt", "rate"], "max_changes": 1, "weights": {"debt": 3}}
    expected = explainer.counterfactuals(people, "approved", **limits)
    options = "--cost l2 --immutable job --range rate -1 1 --weight debt 3 --target approved"
    found = answers("explain", *FILES, *f"{options} --actionable debt rate --max-changes 1".split())
    assert found == [each.to_dict() for each in expected]
    assert {each["status"] for each in found} == {"optimal", "already", "infeasible"}


@pytest.mark.parametrize("weight", ["--weight balance=3", "--weight=balance=3", "--weight balance 3"])
def test_a_weight_replaces_that_of_the_rules_and_a_cost_can_be_capped(explainer, people, weight):
    expected = explainer.counterfactuals(people, "approved", weights={"balance": 3}, max_cost=1)
    write("rules.lp", RULES + "weight(balance, 9).")
    asked = "explain", *weight.split(), *FILES, "--target", "approved", "--max-cost", 1, "--format", "csv"
    found = pd.read_csv(io.StringIO(output(*asked)))
    assert found.c3g_status.tolist() == expected.status.tolist()
    assert "infeasible" in set(found.c3g_status)
    np.testing.assert_allclose(found.c3g_cost, expected.cost, atol=1e-8)


def test_a_lever_shows_among_the_actions_and_is_no_column(people):
    write("rules.lp", "lever(wait, 0, 24).  indirect(credit_score).  credit_score += 2 * change(wait).")
    asked = "explain", *FILES, "--row", 3, "--weight", "wait=2"
    row = pd.read_csv(io.StringIO(output(*asked, "--format", "csv"))).iloc[0]
    assert (row.c3g_actions, row.credit_score) == ("wait: 0 -> 10", 600)
    assert "wait" not in row
    assert list(answers(*asked)[0]["state"]) == list(people.columns)
    assert "No errors" in output("check", "model.lp", "rules.lp", "--data", "people.csv")


def test_check_says_how_the_model_was_read():
    assert "read exactly" in output("check", "model.lp", "rules.lp", "--data", "people.csv")


def test_the_other_questions(explainer, people):
    row, asked = people.iloc[0], (*FILES, "--row", 1)
    assert answers("semifactual", *asked, "--maximize", "debt") == [
        explainer.semifactual(row, maximize="debt").to_dict()
    ]
    assert answers("alternatives", *asked, "-k", 2) == [
        {"answers": [each.to_dict() for each in explainer.alternatives(row, k=2)]}
    ]
    assert answers("why", *asked) == [explainer.why(row).to_dict()]
    assert str(explainer.why(row)).splitlines()[0] in output("why", *asked)


def test_audit_with_and_without_rows(explainer, people):
    asked = "--rules", "rules.lp", "--features", "owner"
    rows = output("audit", "model.lp", "people.csv", *asked)
    assert rows == f"{explainer.audit('owner', people.set_axis(range(1, 7)))}\n"
    anybody = output("audit", "model.lp", "--data", "people.csv", *asked, "--format", "json")
    assert json.loads(anybody) == explainer.audit("owner").to_dict()


def test_text_and_html(explainer, people):
    text = output("explain", *FILES, "--id", "id", "--row", 3)
    assert text.split() == ["id", "013:", *str(explainer.counterfactual(people.iloc[2])).split()]
    output("explain", *FILES, "--id", "name", "-o", "report.html")
    assert "Bo Ng" in Path("report.html").read_text(encoding="utf-8")


def test_fold_prolog_as_the_model():
    write("model.pl", "verdict(X,'rejected') :- balance(X,N1), N1=<59999.0.")
    found = answers("explain", "model.pl", "people.csv", "--otherwise", "approved", "--row", 1)
    assert found[0]["state"]["balance"] == 59999.1


def test_jrip_text_as_the_model():
    write("jrip.txt", "(balance <= 40000) => verdict=rejected (2.0/0.0)\n => verdict=approved (4.0/1.0)\n")
    assert answers("explain", "jrip.txt", "people.csv", "--row", 1)[0]["new_outcome"] == "approved"
    assert "read exactly" in output("check", "jrip.txt", "rules.lp", "--data", "people.csv")


def test_a_catboost_file_as_the_model(people):
    settings = {"iterations": 5, "depth": 2, "thread_count": 1, "verbose": 0, "allow_writing_files": False}
    model = pytest.importorskip("catboost").CatBoostClassifier(**settings, cat_features=["job"])
    model.fit(people[["job", "balance"]], people.verdict).save_model("model.cbm")
    write("people.csv", PEOPLE.replace("balance", "BALANCE"))
    found = answers("explain", "model.cbm", "people.csv", "--target", "approved")
    assert set(model.predict(pd.DataFrame([each["state"] for each in found])[["job", "balance"]])) == {
        "approved"
    }
    assert "CatBoostClassifier" in output("check", "model.cbm", "--data", "people.csv")


@pytest.mark.parametrize(("library", "file"), [("xgboost", "model.json"), ("lightgbm", "model.txt")])
def test_boosters_reach_labels_probabilities_and_intervals(library, file):
    module, rng = pytest.importorskip(library), np.random.default_rng(0)
    rows = pd.DataFrame({"a": rng.integers(0, 50, 200), "b": rng.choice(["x", "y", "z"], 200)})
    rows.to_csv("rows.csv", index=False)
    rows = rows.astype({"b": "category"})
    score = rows.a + 15 * (rows.b == "y")

    def reached(kind, y, *target):
        if library == "xgboost":
            model = getattr(module, f"XGB{kind}")(n_estimators=20, enable_categorical=True, n_jobs=1)
            model.fit(rows, y).save_model(file)
        else:
            model = getattr(module, f"LGBM{kind}")(n_estimators=20, verbose=-1, n_jobs=1)
            model.fit(rows, y).booster_.save_model(file)
        found = pd.read_csv(io.StringIO(output("explain", file, "rows.csv", *target, "--format", "csv")))
        assert set(found.c3g_status) == {"optimal", "already"}
        return model, found[["a", "b"]].astype(rows.dtypes)

    model, states = reached("Classifier", score > 30, "--target", 1)
    assert model.predict(states).all()
    model, states = reached("Classifier", score > 30, "--target", 1, "--at-least", 0.8)
    assert model.predict_proba(states)[:, 1].min() >= 0.8
    model, states = reached("Regressor", score, "--at-least", 20, "--at-most", 30)
    assert pd.Series(model.predict(states)).between(20, 30).all()
    assert "--at-least" in refusal("explain", file, "rows.csv")
    assert "20 trees" in output("check", file, "--data", "rows.csv")


def test_cells_stay_text_in_a_spreadsheet_and_numbers_stay_numbers():
    names = {"Zoë Müller": "=1+1", "Ann Lee": "@SUM(A1)", "Bo Ng": "-2+3", "Cy Dunn": "+A1", "Di Fox": "\t=1"}
    content = PEOPLE.replace("name", "=name")
    for name, formula in names.items():
        content = content.replace(name, formula)
    write("people.csv", content)
    write("model.lp", 'label("=no") :- rate > -0.5.  otherwise("-yes").')
    rows = list(csv.DictReader(io.StringIO(output("explain", *FILES, "--format", "csv"))))
    assert [row["'=name"] for row in rows[:5]] == [f"'{formula}" for formula in names.values()]
    assert [rows[0][key] for key in ("id", "rate", "c3g_outcome", "c3g_new_outcome", "c3g_actions")] == [
        *("007", "-0.5", "'=no", "'-yes", "rate: 1.5 -> -0.5")
    ]


def test_quotes_and_line_breaks_in_cells_survive(people):
    people["name"] = ['"Zoë" M', "Lee, Ann", "Bo\nNg", "a;b", "", "'"]
    people.to_csv("people.csv", index=False)
    rows = csv.DictReader(io.StringIO(output("explain", *FILES, "--format", "csv")))
    assert [row["name"] for row in rows] == people["name"].tolist()


def test_csv_is_written_in_the_dialect_that_it_was_read_in():
    clean = pd.read_csv(io.StringIO(output("explain", *FILES, "--format", "csv")))
    write("people.csv", PEOPLE.replace(",", ";").replace(".", ","))
    written = output("explain", *FILES, "--format", "csv")
    found = pd.read_csv(io.StringIO(written), sep=";", decimal=",")
    pd.testing.assert_frame_equal(found.select_dtypes("number"), clean.select_dtypes("number"))


def test_a_file_without_rows_gives_no_answers():
    write("nobody.csv", PEOPLE.splitlines()[0])
    asked = "explain", "model.lp", "nobody.csv", "--data", "people.csv"
    assert answers(*asked) == []
    assert output(*asked, "--format", "csv").count("\n") == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--target aproved", "Did you mean 'approved'"),
        ("--at-least 0.5", "--target"),
        ("--row 7", "has 6 rows"),
        ("--id ids", "Did you mean 'id'"),
        ("--immutable dept", "Did you mean 'debt'"),
        ("--weight debt much", "'much'"),
        ("--time-limit 0", "--time-limit"),
        ("--work-limit 0", "--work-limit"),
        ("--weight dept=2", "--weight names 'dept'"),
        ("--max-cost -1", "--max-cost"),
        ("--jobs 0", "--jobs"),
        ("--data absent.csv", "absent.csv: No such file"),
        ("--data .", "Is a directory"),
        ("-o absent/out.csv", "no such folder"),
        ("-o people.csv", "also an input"),
        ("-o ./rules.lp", "also an input"),
    ],
)
def test_a_wrong_option_is_named(options, cause):
    assert cause in refusal("explain", *FILES, *options.split())
    assert Path("people.csv").read_text(encoding="utf-8") == PEOPLE


def fail():
    raise OSError(28, "No space left on device")


@pytest.mark.parametrize(
    ("stop", "code"),
    [
        (fail, 2),
        (lambda: signal.raise_signal(signal.SIGINT), 130),
        (lambda: signal.raise_signal(signal.SIGTERM), 130),
    ],
)
def test_a_run_that_stops_halfway_leaves_the_output_as_it_was(monkeypatch, stop, code):
    write("out.csv", "earlier")
    files, write_csv = sorted(os.listdir()), questions.write_csv
    monkeypatch.setattr(sheet, "CHUNK_CELLS", 20)
    monkeypatch.setattr(
        questions, "write_csv", lambda *a, header: write_csv(*a, header=header) if header else stop()
    )
    assert run("explain", *FILES, "-o", "out.csv")[0] == code
    assert Path("out.csv").read_text() == "earlier"
    assert sorted(os.listdir()) == files


def test_an_output_keeps_its_link_and_its_permissions():
    write("private.json", "earlier")
    os.chmod("private.json", 0o600)
    os.symlink("private.json", "link.json")
    output("explain", *FILES, "-o", "link.json")
    assert len(json.loads(Path("private.json").read_bytes())) == 6
    assert os.stat("private.json").st_mode & 0o777 == 0o600


def test_a_closed_pipe_ends_in_silence():
    with subprocess.Popen(
        [*C3G, "explain", *FILES], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)
