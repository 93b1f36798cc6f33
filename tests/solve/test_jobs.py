"""Batches over several processes, threads and a Dask cluster, and Explainers that are pickled."""

import os
import pickle
import threading

import joblib
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal

import c3g
from c3g.solve import batch
from c3g.solve.jobs import solve_all
from c3g.solve.portfolio import solve_rows
from c3g.solve.query import Query, Solution

MODEL = 'label("no") :- income < 60.  label("no") :- debt > 20, job != "nurse".  otherwise("yes").'
RULES = c3g.Rules.parse('income >= 40 :- job = "nurse".  :- change(income) > 45.')


@pytest.fixture(scope="module")
def people():
    rng = np.random.default_rng(0)
    jobs = rng.choice(["clerk", "nurse", "cook"], 60)
    return pd.DataFrame({"income": rng.integers(0, 100, 60), "debt": rng.integers(0, 50, 60), "job": jobs})


@pytest.fixture
def explainer(people):
    return c3g.Explainer(c3g.RuleModel.parse(MODEL), people, rules=RULES)


@pytest.fixture
def boosted(people):
    xgboost = pytest.importorskip("xgboost")
    rows = people[["income", "debt"]]
    model = xgboost.XGBClassifier(n_estimators=8, max_depth=2, n_jobs=1).fit(
        rows, rows.income > 2 * rows.debt
    )
    return c3g.Explainer(model, people, rules=RULES)


def assert_same(one, other):
    assert_series_equal(one.status, other.status)
    assert_series_equal(one.cost, other.cost)
    assert_frame_equal(one.states, other.states)
    assert one.cost.max() > 0


def spread(explainer, finder, size=40, n_jobs=2):
    """What `finder` says of the rows 0, 1, 2 and so on."""
    return solve_all(
        finder, Query.of(explainer._binder.bound_model, None), np.arange(float(size))[:, None], n_jobs
    )


@pytest.mark.parametrize("call", ["counterfactuals", "semifactuals"])
@pytest.mark.parametrize("backend", ["loky", "threading", "multiprocessing", "sequential"])
def test_two_jobs_give_the_answers_of_one(explainer, people, call, backend):
    ask = getattr(explainer, call)
    with joblib.parallel_config(backend):
        assert_same(ask(people, n_jobs=2), ask(people))


def test_two_jobs_give_the_answers_of_one_for_trees(boosted, people):
    assert_same(boosted.counterfactuals(people, n_jobs=2), boosted.counterfactuals(people))


def test_a_lambda_travels_to_the_workers(people):
    least = 60
    explainer = c3g.Explainer(lambda rows: rows.income >= least + rows.debt // 10, people)
    assert_same(explainer.counterfactuals(people[:6], n_jobs=2), explainer.counterfactuals(people[:6]))


def test_each_worker_compiles_once_and_rows_keep_their_order(explainer):
    def finder(query, rows):
        stamp = query.model.memo.results.setdefault("stamp", os.urandom(8))
        return (Solution("unknown", {"worker": os.getpid(), "stamp": stamp}, row[0]) for row in rows)

    found = spread(explainer, finder)
    assert [each.lower_bound for each in found] == list(range(40))
    workers = {each.actions["worker"] for each in found}
    assert os.getpid() not in workers
    assert len({each.actions["stamp"] for each in found}) == len(workers)


@pytest.mark.parametrize("n_jobs", [0, 1.5, "2", True, None])
def test_a_wrong_number_of_jobs_is_named(explainer, people, n_jobs):
    with pytest.raises(c3g.C3GError, match="n_jobs"):
        explainer.counterfactuals(people, n_jobs=n_jobs)


def test_a_model_that_cannot_travel_is_named(people):
    lock = threading.Lock()
    explainer = c3g.Explainer(lambda rows: rows.income > 60 + lock.locked(), people)
    with pytest.raises(c3g.C3GError, match="cannot be sent"):
        explainer.counterfactuals(people, n_jobs=2)


def test_a_dead_process_is_named(explainer):
    with pytest.raises(c3g.C3GError, match="worker process died"):
        spread(explainer, lambda *_: os._exit(1))


@pytest.mark.parametrize("kind", ["explainer", "boosted"])
def test_an_explainer_pickles_before_and_after_use(request, kind, people):
    explainer = request.getfixturevalue(kind)
    unused = pickle.dumps(explainer)
    expected = explainer.counterfactuals(people)
    explainer.semifactual(people.iloc[0])
    for saved in (unused, pickle.dumps(explainer)):
        assert b"clingo" not in saved  # its objects would crash another process
        assert_same(pickle.loads(saved).counterfactuals(people), expected)


def test_a_dask_cluster_gives_the_same_answers_even_when_a_worker_dies(
    explainer, people, tmp_path, monkeypatch
):
    distributed = pytest.importorskip("distributed")
    expected, fuse = explainer.counterfactuals(people, "yes"), tmp_path / "fuse"
    here = os.getpid()

    def dying(query, rows):
        assert os.getpid() != here
        try:
            fuse.unlink()
        except FileNotFoundError:
            return solve_rows(query, rows)
        os._exit(1)

    monkeypatch.setattr(batch, "solve_all", lambda _, *arguments: solve_all(dying, *arguments))
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=str(tmp_path),
    )
    with cluster, distributed.Client(cluster), joblib.parallel_config("dask"):
        assert_same(explainer.counterfactuals(people, "yes", n_jobs=-1), expected)
        fuse.touch()
        assert_same(explainer.counterfactuals(people, "yes", n_jobs=-1), expected)
    assert not fuse.exists()
