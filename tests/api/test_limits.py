"""Each stated limit is refused, and no name or value gets past as anything but text."""

import json
import subprocess
import sys
from unicodedata import normalize

import clingo
import numpy as np
import pandas as pd
import pytest
from command_line import FILES, PEOPLE, output, refusal, write, write_loan
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import c3g
from c3g.language.values import write_name, write_value

MODEL = 'label("no") :- x < 50. otherwise("yes").'
RANGES = "range((x; y), 0, 100).\n"
ROW = {"x": 1, "y": 1}


def explainer(rules="", model=MODEL):
    return c3g.Explainer(c3g.RuleModel.parse(model), rules=c3g.Rules.parse(RANGES + rules))


PAST_A_LIMIT = {
    "2 MB": "%" * 2_000_001,
    "250,000 names and values": "p(1)." * 130_000,
    "more than 50 deep": f"p({'f(' * 5000}1{')' * 5000}).",
    "200 variables": "p(1). :- " + ", ".join(f"p(V{i})" for i in range(201)) + ".",
    "1,000,000 steps": "n(1..1000000000000).",
    "150 deep": "h(0) :- x > 1. h(I + 1) :- h(I), y > I, I < 500. :- h(500).",
    "limit on size": "n(a). n(f(X, X)) :- n(X).",
    "a float can hold": ":- x > 1e999.",
    "at most 1e+30": "weight(x, 1e308).",
    "between 1e-30 and 1e+30": "step(x, 1e-300).",
    "finer than its numbers": "step(x, 1e-15).",
    "too many digits": ":- #sum{ 1073741824 : x > 1; 1 : y > 1 } > 5.",
    "limit of 500,000": "n(1..1000). y >= I / 10 :- n(I), x > 60.",
}
UNDER_CAPS = """
import json, resource, sys, c3g
resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
model, row, files = json.load(sys.stdin)
for text in files:
    try:
        c3g.Explainer(c3g.RuleModel.parse(model), rules=c3g.Rules.parse(text)).counterfactual(row)
    except c3g.C3GError as error:
        print(str(error).splitlines()[0])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
def test_rules_past_a_limit_are_refused_under_caps_on_memory_and_time():
    given = json.dumps([MODEL, ROW, [RANGES + text for text in PAST_A_LIMIT.values()]])
    done = subprocess.run([sys.executable, "-c", UNDER_CAPS], input=given, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for words, message in zip(PAST_A_LIMIT, done.stdout.splitlines(), strict=True):
        assert words in message


@pytest.mark.parametrize("opening", ["%* \n", '\\"', "\\`"])
def test_a_long_file_of_unclosed_openings_is_refused(opening):
    with pytest.raises(c3g.C3GError, match="<rules>:1"):
        c3g.Rules.parse(opening * 400_000)


def test_comments_count_as_no_words():
    assert explainer("% a b c d\n" * 70_000).counterfactual(ROW).status == "optimal"


@pytest.mark.parametrize(
    "rule",
    [
        "range(x, -1e308, 1e308).",
        "step(x, 1e308).",
        "cost(1e308) :- changed(x).",
        "y += 1e308 :- changed(x).",
        "y += 1e-308 * change(x).",
        "y += 1e-308 :- changed(x).",
        "y <= -1e308.",
        ":- 1e308 * x + y > 0.",
    ],
)
def test_amounts_that_would_overflow_are_refused(rule):
    with pytest.raises(c3g.C3GError, match=r"<rules>:2: .* past the limit"):
        explainer(rule).counterfactual(ROW)


def test_amounts_at_the_limit_and_any_threshold_work():
    answer = explainer("weight(x, 1e30). cost(1e30) :- changed(x). :- y > 1e300.").counterfactual(ROW)
    assert (answer.status, answer.cost) == ("optimal", pytest.approx(1.49e30))


def test_many_charges_on_one_condition_add_up():
    answer = explainer("n(1..3000). cost(3) :- n(I), #count{ I : x > 20 } >= 1.").counterfactual(ROW)
    assert (answer.status, answer.cost) == ("optimal", pytest.approx(9000.49))


def test_the_size_of_a_rule_model(monkeypatch):
    model = 'label("no") :- x < 50, not ab. label("no") :- y > 7. ab :- x > 3, y != 2. otherwise("yes").'
    monkeypatch.setattr("c3g.models.importers.rules.MAX_CONDITIONS", 4)
    with pytest.raises(c3g.C3GError, match="have 5 conditions, and the limit is 4"):
        explainer(model=model)


def test_shifts_in_an_audit_without_rows():
    with pytest.raises(c3g.C3GError, match="more than 256 ways, which is the limit without a row"):
        explainer("n(1..9). x += I :- n(I), change(y) > I.").audit(["y"])


def test_the_values_that_leeway_tries(monkeypatch):
    monkeypatch.setattr("c3g.queries.leeway.MOST_TRIALS", 1)
    with pytest.raises(c3g.C3GError, match="too many steps"):
        explainer().leeway(ROW)


@pytest.fixture
def loan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_loan()


def test_the_rows_of_a_report(loan, monkeypatch):
    monkeypatch.setattr("c3g.cli.questions.MOST_REPORTED", 5)
    assert "up to 5 rows" in refusal("explain", *FILES, "--format", "html")


def test_the_length_of_a_cell(loan):
    write("people.csv", PEOPLE.replace("Ann Lee", "x" * 131_073))
    assert "131072" in refusal("explain", *FILES)


@pytest.mark.parametrize("flag", [("--max-changes", "0"), ("--actionable", "rate")])
def test_blockers_name_the_flag(loan, flag):
    assert f"({flag[0]})" in output("explain", *FILES, "--row", "4", *flag)


AWKWARD = [
    *('a"b', "a`b", "it's", "a\\", "a\nb", "a\rb", "a\0b", "a\u2028b", "a\u00a0b", "\ud800", "x" * 5000),
    *("%* a", "*%", "\n#script (python)\n1 / 0\n#end.", '\n#include "a".', ".\n:- #true.", "not"),
    *("cafe\u0301", "\n\u0301"),
]


@pytest.mark.parametrize("text", AWKWARD, ids=lambda text: ascii(text[:12]))
def test_names_categories_and_labels_stay_text(text):
    name, value = write_name(text), write_value(text)
    model = c3g.RuleModel.parse(f'label({value}) :- {name} = {value}. otherwise("no").')
    assert model.features == [text]
    assert c3g.RuleModel.parse(str(model)) == model
    prolog = model.to_prolog()
    assert all(line.isprintable() and not line.startswith(("#", ":-")) for line in prolog.split("\n"))

    data = pd.DataFrame([["a", "p"], [text, "q"]] * 50, columns=pd.Index([text, "b"], object), dtype=object)
    asked = c3g.Explainer(model, data)
    answer = asked.counterfactual(data.iloc[[0]])
    assert (answer.status, answer.state[text]) == ("optimal", text)

    control, costs = clingo.Control(["--warn=none"]), []
    control.add(asked.program(data.iloc[[0]]))
    control.ground()
    assert control.solve(on_model=lambda found: costs.append(found.cost)).satisfiable
    assert costs[-1][0] > 0

    with pd.option_context("mode.string_storage", "python"):  # Arrow cannot hold half a surrogate pair
        suggested = c3g.suggest_rules(data, [text, "b"], immutable=[text])
    assert [each.feature for each in suggested.declarations] == [text]
    assert text in suggested.constants[text]


def test_accents_match_however_a_rule_file_stores_them():
    model = c3g.RuleModel.parse(normalize("NFD", 'label("sí") :- `año` = "café". otherwise("no").'))
    assert model.predict(pd.DataFrame({"año": ["café", "cafe"]})).tolist() == ["sí", "no"]


@pytest.mark.parametrize("wrap", [np.asarray, pd.DataFrame, lambda X: pd.DataFrame(X, columns=["a"])])
def test_complex_numbers_are_refused(wrap):
    with pytest.raises(c3g.C3GError):
        c3g.FoldSE().fit(wrap(np.array([[1j], [2j]])), [0, 1])


def test_a_learner_fitted_on_an_array_reads_the_columns_of_data_in_order():
    data = pd.DataFrame(np.random.default_rng(0).integers(0, 10, (300, 2)), columns=["b", "a"])
    learner = c3g.FoldSE().fit(data.to_numpy(), (data.b > 4) & (data.a < 7))
    assert c3g.Explainer(learner, data).counterfactual({"b": 0, "a": 9}).state.to_dict() == {"b": 5, "a": 6}
    with pytest.raises(c3g.C3GError, match="2 unnamed columns"):
        c3g.Explainer(learner, data.assign(c=1))


def test_a_linear_model_ignores_a_column_of_durations():
    data = pd.DataFrame({"x": range(20), "waited": pd.to_timedelta(range(20), "D")})
    model = make_pipeline(make_column_transformer(("passthrough", ["x"])), LogisticRegression())
    answer = c3g.Explainer(model.fit(data, data.x >= 10), data).counterfactual(data.iloc[[0]])
    assert (answer.status, answer.state["x"]) == ("optimal", 10)


def test_what_is_no_single_value_is_refused():
    with pytest.raises(c3g.C3GError, match="cannot be a label"):
        explainer().counterfactual(ROW, pd.NA)
    with pytest.raises(c3g.C3GError, match="single values"):
        c3g.RuleModel.parse(MODEL).predict(pd.DataFrame({"x": [[1, 2]]}))
