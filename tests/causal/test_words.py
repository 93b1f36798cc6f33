import pickle

import pandas as pd
import pytest

import c3g
from c3g.causal.words import Words

MODEL = c3g.RuleModel.parse('label("yes") :- debt < 5. otherwise("no").')
DATA = pd.DataFrame({"debt": [0, 9], "loans": [-9, 3], "job": ["adm", "eng"]})


def words_of(*texts):
    rules = [c3g.Rules.parse(text, f"{number}.lp") for number, text in enumerate(texts)]
    return c3g.Explainer(MODEL, DATA, rules=rules)._binder.bound_model.causal.words


def test_words_are_gathered_from_every_file():
    words = words_of(
        'name(debt, "Debt"). name(job, "adm", "clerk"). name(loans, -9, "no record").',
        'name(debt, "Debt"). unit((debt; loans), "$"). reason("Owes", (debt, loans)). reason("Job", job).',
    )
    assert words == Words(
        {"debt": "Debt"},
        {("job", "adm"): "clerk", ("loans", -9): "no record"},
        {"debt": "$", "loans": "$"},
        {"Owes": ("debt", "loans"), "Job": ("job",)},
    )
    assert pickle.loads(pickle.dumps(words)) == words


@pytest.mark.parametrize("template", ['name(debt, "{}").', 'unit(debt, "{}").', 'reason("{}", (debt, job)).'])
def test_two_texts_for_one_thing_are_a_mistake(template):
    with pytest.raises(c3g.C3GError, match=r"(?s)1.lp:1: debt has two different.*0.lp:1"):
        words_of(template.format("a"), template.format("b"))


def test_a_file_that_reads_such_a_predicate_keeps_it_as_a_helper():
    text = """name(debt, 3). unit(loans, 1). lever(job). reason(1, 2). cap(max(1, 2)).
    :- name(F, N), unit(G, M), lever(H), reason(_, _), cap(max(1, 2)), F < N, G > M, not changed(H)."""
    explainer = c3g.Explainer(MODEL, DATA, rules=c3g.Rules.parse(text))
    assert explainer._binder.bound_model.causal.words == Words()
    assert not explainer.what_if(DATA.iloc[1], {"debt": 2}).admissible
    assert explainer.what_if(DATA.iloc[1], {"debt": 2, "job": "adm"}).admissible
