"""Searches that are cut short by a limit or by Ctrl-C."""

import itertools
import random
import signal
import threading

import numpy as np
import pandas as pd
import pytest
from lenders import changed, library

import c3g


def cover(size):
    """An explainer and a row whose answer is hard to prove: raise one end of every edge of a graph."""
    rng, names = random.Random(0), [f"x{number}" for number in range(size)]
    edges = rng.sample(list(itertools.combinations(names, 2)), 3 * size)
    text = " ".join(f'label("no") :- {one} = 0, {other} = 0.' for one, other in edges)
    model = c3g.RuleModel.parse(text, otherwise="yes")
    read = sorted({name for edge in edges for name in edge})
    weights = {name: rng.randint(50, 99) for name in read}
    return c3g.Explainer(model, ranges=dict.fromkeys(read, (0, 1)), weights=weights), dict.fromkeys(read, 0)


def crowd(name):
    """A model of many numbers, and a row that is far from its target."""
    X = pd.DataFrame(np.random.default_rng(0).integers(0, 100, (400, 8)), columns=list("abcdefgh"))
    model = library(name).fit(X, (X.sum(axis=1) > 450).astype(int))
    return c3g.Explainer(model, X), dict.fromkeys(X, 10)


class TestStopping:
    @pytest.mark.parametrize("name", ["rules", "forest", "linear"])
    def test_a_search_cut_short_claims_nothing(self, name):
        explainer, row = cover(40) if name == "rules" else crowd(name)
        hurried = [explainer.counterfactual(row, time_limit=seconds) for seconds in (1e-9, 1e-3, 1e-2)]
        best = explainer.counterfactual(row, time_limit=600)
        assert best.status == "optimal"
        assert name != "rules" or hurried[0].status in ("unknown", "feasible")
        for answer in hurried:
            assert answer.status in ("unknown", "feasible", "optimal")
            assert answer.lower_bound <= best.cost + 1e-5
            assert answer.status != "optimal" or answer.cost == pytest.approx(best.cost, abs=1e-5)

    def test_ctrl_c_stops_a_batch_and_the_explainer_works_on(self):
        explainer, row = cover(200)
        nearly = {**dict.fromkeys(row, 1), "x0": 0, "x1": 0}
        before = explainer.counterfactual(nearly, max_changes=1)
        handler = signal.signal(signal.SIGINT, signal.default_int_handler)
        ctrl_c = threading.Timer(0.3, signal.raise_signal, [signal.SIGINT])
        try:
            with pytest.raises(KeyboardInterrupt):
                ctrl_c.start()
                explainer.counterfactuals(pd.DataFrame([row, {**row, "x0": 1}]), time_limit=30)
        finally:
            ctrl_c.cancel()
            signal.signal(signal.SIGINT, handler)
        after = explainer.counterfactual(nearly, max_changes=1)
        assert (after.status, changed(after)) == ("optimal", changed(before))
