"""Rule files as editors save them."""

import pytest
from lenders import ROW, changed, lending

import c3g


class TestRuleFiles:
    @pytest.mark.parametrize(
        "saved",
        [
            lambda text: "\ufeff" + text,
            lambda text: text.replace("\n", "\r\n"),
            lambda text: text.replace("\n", "\r"),
            lambda text: text.replace(" ", "\u00a0"),
            lambda text: text.replace(" ", "\t").rstrip(),
        ],
    )
    def test_a_file_reads_as_the_clean_one_does(self, tmp_path, saved):
        texts = {
            "model.lp": '% Who is approved\nlabel("yes") :- income >= 3000.\notherwise("no").\n',
            "rules.lp": "% Überstunden\nrange(income, 0, 10000).\ndebt <= 100 :- income > 2900.\n",
        }
        for name, text in texts.items():
            (tmp_path / name).write_bytes(saved(text).encode())
        model = c3g.RuleModel.read(tmp_path / "model.lp")
        explainer = c3g.Explainer(model, rules=tmp_path / "rules.lp", ranges={"debt": (0, 1000)})
        answer = explainer.counterfactual(ROW)
        assert changed(answer) == {"income": 3000, "debt": 100}
        assert "rules.lp:3" in str(answer.changes.set_index("feature").rule["debt"])

    @pytest.mark.parametrize(
        "helper", ["n(0). n(X+1) :- n(X).", "n(1..2000000000).", "n(2). n(X*X) :- n(X)."]
    )
    def test_a_helper_that_grounds_for_ever_is_refused(self, helper):
        with pytest.raises(c3g.C3GError, match=r":1:"):
            lending(rules=c3g.Rules.parse(f"{helper} :- n(X), debt = X.")).counterfactual(ROW)
