"""`to_prolog()` on columns whose names s(CASP) keeps for itself."""

import re
import shutil
import subprocess

import pandas as pd
import pytest

from c3g import RuleModel

RENAMED = {"is": "is_", "forall": "forall_", "mod": "mod_", "not": "not_", "-x": "'_x'", "=<": "'=<_'"}
# On ground facts and stratified rules, s(CASP) agrees with Prolog.
PRELUDE = ":- op(700, xfx, [#>, #<]).  :- op(900, fy, not).  A #> B :- A > B.  A #< B :- A < B.\n"


def model_on(column):
    return RuleModel.parse(f"label(1) :- `{column}` > 2, not call.  call :- `{column}` > 4.  otherwise(0).")


@pytest.mark.parametrize(("column", "predicate"), RENAMED.items())
def test_a_reserved_name_is_replaced_and_the_text_says_how(column, predicate):
    *clauses, note = model_on(column).to_prolog().splitlines()
    assert set(re.findall(r"(\S+)\(X,N1\)", "\n".join(clauses))) == {predicate}
    assert not any("call(" in clause for clause in clauses)
    assert note == f"% s(CASP) reserves the name '{column}'. Give that column as {predicate}(X,Value)."


def test_a_replacement_is_no_other_columns_name():
    text = RuleModel.parse("label(1) :- is > 1, is_ > 2, length > 3.  otherwise(0).").to_prolog()
    assert "is__(X,N1), N1 #> 1, is_(X,N2), N2 #> 2, length(X,N3)" in text


@pytest.mark.parametrize("column", ["is", "forall", "-x"])
def test_the_text_reads_back(column):
    model, rows = model_on(column), pd.DataFrame({column: range(7)})
    assert RuleModel.parse(model.to_prolog(), 0).predict(rows).tolist() == [0, 0, 0, 1, 1, 0, 0]


@pytest.mark.skipif(not shutil.which("swipl"), reason="needs SWI-Prolog")
@pytest.mark.parametrize(("column", "predicate"), RENAMED.items())
def test_prolog_gives_the_models_labels(column, predicate, tmp_path):
    facts = "".join(f"{predicate}({row},{row}).\n" for row in range(7))
    (tmp_path / "model.pl").write_text(PRELUDE + facts + model_on(column).to_prolog())
    goal = "forall(between(0,6,X), (label(X,L), write(L)))"
    command = ["swipl", "-q", "-g", goal, "-t", "halt", tmp_path / "model.pl"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("0001100", "")
