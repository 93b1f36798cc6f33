import os
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pytest

from c3g import C3GError, datasets
from c3g.datasets import sources
from c3g.datasets.entries import entries

DATA = os.environ.get("C3G_DATA")
needs_data = pytest.mark.skipif(not DATA, reason="C3G_DATA is not set")
UNDESIRED_ROWS = {
    "adult": 24720,
    "car": 1210,
    "titanic": 549,
    "dropout": 1421,
    "mushroom": 3916,
    "voting": 168,
    "german_credit": 300,
    "credit_card": 6636,
    "telco": 1869,
    "crc": 53,
}


@pytest.fixture(autouse=True)
def no_publishers(monkeypatch, tmp_path):
    """No test can reach a publisher, or the user's cache."""
    for name, entry in entries().items():
        monkeypatch.setitem(entries(), name, replace(entry, urls=[(tmp_path / "absent").as_uri()]))
    monkeypatch.setattr(sources, "user_cache_path", lambda _: tmp_path / "cache")


@pytest.fixture
def publish(monkeypatch, tmp_path):
    """Points a data set at files on a local server, and gives their paths."""
    site = tmp_path / "site"
    site.mkdir()
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def point(name, *files, **changes):
        monkeypatch.delenv("C3G_DATA", raising=False)
        urls = [f"http://127.0.0.1:{server.server_port}/{file}" for file in files]
        monkeypatch.setitem(entries(), name, replace(entries()[name], urls=urls, **changes))
        return [site / file for file in files]

    yield point
    server.shutdown()
    server.server_close()


TWO_CARS = "low,low,2,more,big,high,good\nhigh,?,5more,2,big,low,unacc\n"


def test_adult_ships_with_the_package(monkeypatch):
    monkeypatch.delenv("C3G_DATA", raising=False)
    X, y = datasets.load("adult")
    assert X.shape == (32561, 14)
    assert y.value_counts().to_dict() == {"<=50K": 24720, ">50K": 7841}
    missing = X.isna().sum()
    assert missing[missing > 0].to_dict() == {"workclass": 1836, "occupation": 1843, "native_country": 583}


@needs_data
@pytest.mark.parametrize("name", UNDESIRED_ROWS)
def test_each_data_set_is_as_the_catalogue_says(name):
    X, y = datasets.load(name)
    entry = datasets.catalogue().loc[name]
    assert X.shape == (entry["rows"], entry["features"])
    assert y.name == entry["target"] and X.index.equals(y.index)
    assert (y == entry["undesired"]).sum() == UNDESIRED_ROWS[name]
    assert not X.isin(["?", " ", ""]).any(axis=None)


@needs_data
def test_telco_has_numeric_charges_and_no_identifier():
    X, _ = datasets.load("telco")
    assert X["TotalCharges"].dtype == float and X["TotalCharges"].isna().sum() == 11
    assert "customerID" not in X


def test_the_catalogue_credits_every_data_set():
    catalogue = datasets.catalogue()
    assert list(catalogue.index) == list(UNDESIRED_ROWS)
    assert catalogue["credit"].str.contains("https://").all() and catalogue["licence"].str.len().gt(0).all()


def test_unknown_names_get_a_suggestion():
    with pytest.raises(C3GError, match="Did you mean 'adult'"):
        datasets.load("Adults")
    with pytest.raises(C3GError, match="Choose from: adult, adult_paper"):
        datasets.rules("car")
    with pytest.raises(C3GError, match="Choose from: foldse"):
        datasets.published("german_credit", "ripper")


def test_c3g_data_comes_before_the_shipped_copy(monkeypatch, tmp_path):
    monkeypatch.setenv("C3G_DATA", str(tmp_path))
    X, y = datasets.load("adult")
    X.assign(age=50, income=y).to_csv(tmp_path / "adult.csv.gz", index=False)
    assert (datasets.load("adult")[0]["age"] == 50).all()
    (tmp_path / "adult.csv.gz").write_text("not gzip")
    with pytest.raises(C3GError, match=r"Replace or delete .*adult\.csv\.gz"):
        datasets.load("adult")


def test_a_download_is_cleaned_and_cached(publish):
    [file] = publish("car", "car.data", shape=(2, 6))
    file.write_text(TWO_CARS)
    X, y = datasets.load("car")
    assert list(y) == ["good", "unacc"] and list(X["maint"].isna()) == [False, True]
    file.unlink()
    pd.testing.assert_frame_equal(datasets.load("car")[0], X)


@pytest.mark.parametrize("served", [None, "", TWO_CARS * 2, "<html>\n</html>\n"])
def test_a_failed_download_caches_nothing_and_says_where_to_put_the_file(publish, tmp_path, served):
    [file] = publish("car", "car.data", shape=(2, 6))
    if served is not None:
        file.write_text(served)
    place = tmp_path / "cache" / "car" / "car.data"
    with pytest.raises(C3GError, match=r"Save http://127\.0\.0\.1") as caught:
        datasets.load("car")
    assert str(place) in str(caught.value) and not list(place.parent.iterdir())
    place.write_text(TWO_CARS)
    assert len(datasets.load("car")[0]) == 2


def test_german_credit_codes_become_names(publish):
    [file] = publish("german_credit", "german.data", shape=(2, 20))
    file.write_text(
        "A14 6 A31 A410 900 A65 A75 4 A93 A101 4 A123 67 A143 A152 2 A171 1 A192 A201 1\n"
        "A11 9 A32 A40 500 A61 A71 2 A92 A103 2 A121 22 A141 A151 1 A173 1 A191 A202 2\n"
    )
    X, y = datasets.load("german_credit")
    assert list(y) == ["good", "bad"] and X.notna().all(axis=None)
    first = X.loc[0, ["checking_status", "credit_history", "property_magnitude", "job"]]
    assert list(first) == ["no checking", "all paid", "car", "unemp/unskilled non res"]


@needs_data
def test_german_credit_codes_name_the_same_categories_as_the_stored_copy():
    table = pd.concat(datasets.load("german_credit"), axis=1)
    for column, names in entries()["german_credit"].codes.items():
        assert set(names.values()) == set(table[column])


@needs_data
def test_dropout_reads_the_same_from_its_publishers_archive(publish):
    X, y = datasets.load("dropout")
    text = X.assign(Target=y).to_csv(sep=";", index=False).replace("attendance", "attendance\t")
    [file] = publish("dropout", "dropout.zip")
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("data.csv", "\ufeff" + text)
    pd.testing.assert_frame_equal(datasets.load("dropout")[0], X)


def test_microbiome_samples_are_joined_to_their_group_by_id(publish):
    abundances, metadata = publish("crc", "abundance.txt", "metadata.txt", shape=(2, 1))
    abundances.write_bytes(b"Species\ts1\ts2\rE. coli [1]\t0.1\t0.2\r")
    metadata.write_bytes(
        b"Sample ID\tDiagnosis\tGroup\rs2\tCancer\tCRC\rs3\tAdenoma\tNA\rs1\tNormal\tControl\r"
    )
    X, y = datasets.load("crc")
    assert X.to_dict("list") == {"E. coli [1]": [0.1, 0.2]} and list(y) == ["Control", "CRC"]
