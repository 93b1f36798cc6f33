"""The commands that ask an Explainer."""

from __future__ import annotations

import json
import textwrap
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import pandas as pd
from tqdm import tqdm

from c3g.cli.flags import in_answer
from c3g.cli.inputs import Inputs, read_inputs
from c3g.cli.output import opened
from c3g.cli.spreadsheet import write_answers
from c3g.errors import C3GError
from c3g.models.files.reading import read_model
from c3g.progress import QUIET_SECONDS
from c3g.results.plain import plain
from c3g.views.explanations import Explanations

SUFFIXES = {".json": "json", ".csv": "csv", ".html": "html", ".htm": "html"}
MOST_REPORTED = 100_000  # rows in one HTML page


def plan(options: Namespace) -> None:
    with _session(options, options.retrained or (), drafts=True) as (inputs, out):
        limits = _limits(options, "jobs", "stability", "common_sense")
        if options.retrained:
            limits["retrained"] = [read_model(path, options.otherwise) for path in options.retrained]
        _batch(inputs, options, out, lambda frame: inputs.explainer.plans(frame, inputs.target, **limits))


def common_sense(options: Namespace) -> None:
    with _session(options, drafts=True) as (inputs, out):
        out.write(str(inputs.explainer.common_sense(inputs.target)))


def explain(options: Namespace) -> None:
    with _session(options) as (inputs, out):
        limits = _limits(options, "jobs")
        _batch(inputs, options, out, lambda f: inputs.explainer.counterfactuals(f, inputs.target, **limits))


def semifactual(options: Namespace) -> None:
    with _session(options) as (inputs, out):
        limits = _limits(options, "jobs", "maximize", "minimize")
        _batch(inputs, options, out, lambda f: inputs.explainer.semifactuals(f, inputs.target, **limits))


def alternatives(options: Namespace) -> None:
    with _session(options) as (inputs, out):
        limits = _limits(options, "k")
        _each(inputs, options, out, lambda row: inputs.explainer.alternatives(row, inputs.target, **limits))


def why(options: Namespace) -> None:
    with _session(options) as (inputs, out):
        _each(inputs, options, out, lambda row: inputs.explainer.why(row, inputs.target))


def audit(options: Namespace) -> None:
    with _session(options) as (inputs, out):
        frame = None if inputs.rows is None else pd.concat(frame for _, frame in inputs.batches())
        limits = {"time_limit": options.time_limit, "work_limit": options.work_limit}
        found = inputs.explainer.audit(options.features, frame, inputs.target, **limits)
        print(_json(found) if options.format == "json" else in_answer(str(found)), file=out)


@contextmanager
def _session(
    options: Namespace, more_files: Iterable[Path] = (), drafts: bool = False
) -> Iterator[tuple[Inputs, TextIO]]:
    if options.format is None:
        options.format = SUFFIXES.get(options.output.suffix.lower(), "text") if options.output else "text"
    if options.format not in options.formats:
        raise C3GError(f"This command writes {' or '.join(options.formats)}, not {options.output.suffix}.")
    read = [options.model, options.rows, options.data, *options.rules, *more_files]
    with opened(options.output, read) as out:
        yield read_inputs(options, drafts), out


def _limits(options: Namespace, *more: str) -> dict[str, Any]:
    names = "actionable", "max_changes", "time_limit", "work_limit", *more
    return {"n_jobs" if name == "jobs" else name: getattr(options, name) for name in names}


def _batch(
    inputs: Inputs, options: Namespace, out: TextIO, ask: Callable[[pd.DataFrame], Explanations]
) -> None:
    assert inputs.rows is not None
    if options.format == "csv":
        with _progress(inputs, out) as bar:
            for number, (cells, frame) in enumerate(inputs.batches()):
                write_answers(out, inputs.rows, cells, ask(frame), header=number == 0)
                bar.update(len(cells))
    elif options.format == "html":
        if inputs.size > MOST_REPORTED:
            raise C3GError(f"A report holds up to {MOST_REPORTED:,} rows. For more, pass --format csv.")
        rows = pd.concat(frame for _, frame in inputs.batches())
        out.write(ask(rows.set_index(options.id, drop=False) if options.id else rows).to_html())
    else:
        _write(inputs, options, out, ask)


def _each(inputs: Inputs, options: Namespace, out: TextIO, ask: Callable[[dict[str, Any]], Any]) -> None:
    def records(frame: pd.DataFrame) -> Iterator[dict[str, Any]]:
        return (dict(zip(frame.columns, row, strict=True)) for row in frame.itertuples(False, None))

    _write(inputs, options, out, lambda frame: map(ask, records(frame)))


def _write(
    inputs: Inputs, options: Namespace, out: TextIO, ask: Callable[[pd.DataFrame], Iterable[Any]]
) -> None:
    """JSON is one list, with an answer on each line."""
    lead = "[\n"
    with _progress(inputs, out) as bar:
        for cells, frame in inputs.batches():
            names = cells[options.id] if options.id else cells.index
            for number, name, answer in zip(cells.index, names, ask(frame), strict=True):
                if options.format == "json":
                    fields = {"answers": answer} if isinstance(answer, list) else answer.to_dict()
                    out.write(lead + _json({"row": number, **fields}))
                    lead = ",\n"
                else:
                    text = in_answer("\n".join(map(str, answer if isinstance(answer, list) else [answer])))
                    out.write(f"{options.id or 'Row'} {name}:\n{textwrap.indent(text, '  ')}\n\n")
                bar.update()
    if options.format == "json":
        out.write("\n]\n" if inputs.size else "[]\n")


def _progress(inputs: Inputs, out: TextIO) -> tqdm:
    hidden = out.isatty() or None  # None leaves it to whether the bar would go to a terminal
    return tqdm(total=inputs.size, unit="row", delay=QUIET_SECONDS, disable=hidden, leave=False)


def _json(value: Any) -> str:
    return json.dumps(plain(value), ensure_ascii=False, allow_nan=False)
