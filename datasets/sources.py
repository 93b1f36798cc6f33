"""Finds, downloads and reads the files of a data set."""

from __future__ import annotations

import os
import zlib
from collections.abc import Sequence
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import urlopen
from zipfile import BadZipFile

import pandas as pd
from platformdirs import user_cache_path

from c3g.datasets.entries import HOME, Entry
from c3g.errors import C3GError

UNKNOWN = ["?", "", " "]
TIMEOUT_SECONDS = 30


def read_table(entry: Entry) -> pd.DataFrame:
    """The features and the target, from the first place that has all the files."""
    for directory in filter(None, [os.environ.get("C3G_DATA"), HOME / "data"]):
        paths = [Path(directory, file).expanduser() for file in entry.files]
        if all(path.is_file() for path in paths):
            return _read_stored(entry, paths, as_published=False)
    paths = [user_cache_path("c3g") / entry.name / url.rpartition("/")[2] for url in entry.urls]
    if all(path.is_file() for path in paths):
        return _read_stored(entry, paths, as_published=True)
    try:
        return _download(entry, paths)
    except (OSError, HTTPException, C3GError) as error:
        by_hand = " and ".join(f"{url} as {path}" for url, path in zip(entry.urls, paths, strict=True))
        raise C3GError(f"Could not download the data set {entry.name!r}: {error}. Save {by_hand}.") from error


def _download(entry: Entry, paths: Sequence[Path]) -> pd.DataFrame:
    """Files reach the cache only when they are whole and have the right shape."""
    cache = paths[0].parent
    cache.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=cache) as scratch:
        drafts = [Path(scratch, path.name) for path in paths]
        for url, draft in zip(entry.urls, drafts, strict=True):
            with urlopen(url, timeout=TIMEOUT_SECONDS) as response:
                draft.write_bytes(response.read())
        table = _read(entry, drafts, as_published=True)
        for draft, path in zip(drafts, paths, strict=True):
            draft.replace(path)
    return table


def _read_stored(entry: Entry, paths: Sequence[Path], as_published: bool) -> pd.DataFrame:
    try:
        return _read(entry, paths, as_published)
    except C3GError as error:
        files = " and ".join(map(str, paths))
        raise C3GError(
            f"Replace or delete {files}, which is not the data set {entry.name!r}: {error}."
        ) from error


def _read(entry: Entry, paths: Sequence[Path], as_published: bool) -> pd.DataFrame:
    try:
        table = (
            _read_samples(entry, *paths) if entry.name == "crc" else _read_rows(entry, paths[0], as_published)
        )
    except (OSError, EOFError, ValueError, KeyError, BadZipFile, zlib.error) as error:
        raise C3GError(f"it cannot be read ({str(error).strip()})") from error
    rows, features = entry.shape
    if table.shape != (rows, features + 1):
        raise C3GError(
            f"it has {len(table)} rows and {table.shape[1]} columns, not {rows} and {features + 1}"
        )
    if entry.target not in table or not table[entry.target].eq(entry.undesired).any():
        raise C3GError(f"it has no column {entry.target!r} with the class {entry.undesired!r}")
    return table


def _read_rows(entry: Entry, path: Path, as_published: bool) -> pd.DataFrame:
    table = pd.read_csv(
        path, na_values=UNKNOWN, keep_default_na=False, **(entry.read if as_published else {})
    )
    if as_published:
        table = table.assign(**{column: table[column].map(names) for column, names in entry.codes.items()})
    # One of dropout's headers ends in a tab.
    return table.rename(columns=str.strip).drop(columns=list(entry.drop), errors="ignore")


def _read_samples(entry: Entry, abundances: Path, metadata: Path) -> pd.DataFrame:
    """The file has a column for each sample. Only the target is kept of the metadata, which reveals it."""
    samples = pd.read_csv(abundances, sep="\t", index_col=0).T.rename_axis(columns=None)
    groups = pd.read_csv(metadata, sep="\t", index_col="Sample ID")[entry.target]
    return samples.join(groups, how="inner").reset_index(drop=True)
