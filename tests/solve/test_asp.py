"""What is particular to clingo: whole-number weights, grounding on the side, and what it loads."""

import _thread
import subprocess
import sys
import threading
from itertools import combinations

import clingo
import pytest

import c3g


def explainer(accepted, rules, **options):
    model = c3g.RuleModel.parse(" ".join(f'label("yes") :- {body}.' for body in accepted), otherwise="no")
    return c3g.Explainer(model, rules=c3g.Rules.parse(rules), **options)


@pytest.fixture
def released():
    event = threading.Event()
    yield event
    event.set()


@pytest.mark.parametrize("cost", ["l1", "l0"])
@pytest.mark.parametrize("width", [3, 7, 73])
def test_rounded_weights_do_not_decide_a_tie(width, cost):
    """Every route is as long. The idle sum hands the question to the MILP, which rounds nothing."""
    routes = [f"a >= {share}, b >= {width + 1 - share}" for share in range(1, width + 1)]
    for first, second in list(combinations(routes, 2))[:6]:
        states = [
            explainer([first, second], f"range((a; b), 0, {width}). {idle}", cost=cost)
            .counterfactual({"a": 0, "b": 0})
            .state.to_dict()
            for idle in ("", ":- a + b > 1000.")
        ]
        assert states[0] == states[1]


@pytest.mark.parametrize("rules", ["", ":- a + b > 1000."])
def test_late_grounding_serves_the_next_call(rules, monkeypatch, released):
    ground, calls = clingo.Control.ground, []
    monkeypatch.setattr(clingo.Control, "ground", lambda c: (calls.append(released.wait(60)), ground(c)))
    asked, row = explainer(["a >= 5"], f"range((a; b), 0, 9). {rules}"), {"a": 0, "b": 0}
    assert asked.counterfactual(row, time_limit=0.05).status == "unknown"
    released.set()
    assert asked.counterfactual(row).status == "optimal"
    assert len(calls) == 1


def test_ctrl_c_does_not_wait_for_grounding(monkeypatch, released):
    ground, calls = clingo.Control.ground, []

    def interrupted(control):
        if not released.is_set():  # after a very early interrupt, the next call grounds again
            _thread.interrupt_main()
        calls.append(released.wait(60))
        ground(control)

    monkeypatch.setattr(clingo.Control, "ground", interrupted)
    asked = explainer(["a >= 5"], "range(a, 0, 9).")
    with pytest.raises(KeyboardInterrupt):
        asked.counterfactual({"a": 0})
    assert not calls
    released.set()
    assert asked.counterfactual({"a": 0}).status == "optimal"


def test_a_hard_search_stops_at_its_work_limit_and_repeats():
    """Twelve pigeons in eleven holes, unless `way_out` is taken."""
    names = [f"p{number}" for number in range(12)]
    rules = [f"range(({'; '.join(names)}), 1, 11). range(way_out, 0, 1). weight(way_out, 3)."]
    rules += [
        f":- {a} = {n}, {b} = {n}, way_out = 0." for a, b in combinations(names, 2) for n in range(1, 12)
    ]
    rules += ["weight((" + "; ".join(names) + "), 0)."]
    asked = explainer(["p0 = 2"], " ".join(rules))
    row = dict.fromkeys(names, 1) | {"way_out": 0}
    first, second = (asked.counterfactual(row, work_limit=0.05) for _ in range(2))
    assert first.status == second.status != "optimal"
    assert first.changes.equals(second.changes)


@pytest.mark.parametrize(("shift", "loaded"), [("3 :- changed(a)", "[]"), ("change(a)", "['highspy']")])
def test_a_rule_model_loads_highs_only_for_arithmetic_and_never_numba(shift, loaded):
    script = f"""
import sys, c3g
model = c3g.RuleModel.parse('label("yes") :- b >= 3.', otherwise="no")
rules = c3g.Rules.parse("range((a; b), 0, 9). indirect(b). b += {shift}.")
print(c3g.Explainer(model, rules=rules).counterfactual(dict(a=0, b=0)).status)
print([name for name in ("highspy", "numba") if name in sys.modules])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["optimal", loaded]
