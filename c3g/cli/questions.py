"""The commands that ask an Explainer."""

from __future__ import annotations

import textwrap
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from html import escape
from typing import Any, TextIO

import pandas as pd
from tqdm import tqdm

from c3g.cli.flags import in_answer
from c3g.cli.inputs import Inputs, read_explainer, read_inputs, read_target
from c3g.cli.output import framed, output_of, to_json
from c3g.cli.spreadsheet import Columns, with_answers, with_reasons, write_csv
from c3g.errors import C3GError
from c3g.models.files.reading import read_model
from c3g.progress import QUIET_SECONDS
from c3g.views.explanations import Explanations

MOST_REPORTED = 100_000  # rows in one HTML page


def plan(options: Namespace) -> None:
    with output_of(options, *(options.retrained or ())) as out:
        keywords, inputs = plan_options(options), read_inputs(options, whole_data=True)
        _batch(inputs, options, out, lambda frame: inputs.explainer.plans(frame, inputs.target, **keywords))


def plan_options(options: Namespace) -> dict[str, Any]:
    refits = options.retrained and [read_model(path, options.otherwise) for path in options.retrained]
    return {**_search(options, "max_cost", "n_jobs", "stability", "common_sense"), "retrained": refits}


def common_sense(options: Namespace) -> None:
    with output_of(options) as out:
        inputs = read_inputs(options, whole_data=True)
        out.write(str(inputs.explainer.common_sense(inputs.target)))


def explain(options: Namespace) -> None:
    with output_of(options) as out:
        keywords, inputs = _search(options, "max_cost", "n_jobs"), read_inputs(options)
        _batch(inputs, options, out, lambda f: inputs.explainer.counterfactuals(f, inputs.target, **keywords))


def semifactual(options: Namespace) -> None:
    with output_of(options) as out:
        keywords, inputs = _search(options, "n_jobs", "maximize", "minimize"), read_inputs(options)
        _batch(inputs, options, out, lambda f: inputs.explainer.semifactuals(f, inputs.target, **keywords))


def alternatives(options: Namespace) -> None:
    with output_of(options) as out:
        keywords, inputs = _search(options, "max_cost", "k", "semifactual"), read_inputs(options)
        _each(inputs, options, out, lambda row: inputs.explainer.alternatives(row, inputs.target, **keywords))


def why(options: Namespace) -> None:
    with output_of(options) as out:
        inputs = read_inputs(options)
        _each(inputs, options, out, lambda row: inputs.explainer.why(row, inputs.target))


def reasons(options: Namespace) -> None:
    with output_of(options) as out:
        inputs = read_inputs(options, whole_data=True)
        ask: Any = partial(inputs.explainer.principal_reasons, target=inputs.target, k=options.k)
        if options.format == "csv":
            _write_csv(inputs, out, ask, partial(with_reasons, k=options.k))
        else:
            _write(inputs, options, out, ask)


def audit(options: Namespace) -> None:
    with output_of(options) as out:
        if options.rows:
            inputs = read_inputs(options)
            explainer, frame = inputs.explainer, pd.concat(frame for _, frame in inputs.batches())
        elif options.row or options.id:
            raise C3GError("--row and --id need a file of rows.")
        else:
            explainer, frame = read_explainer(options)[0], None
        limits = {"time_limit": options.time_limit, "work_limit": options.work_limit}
        found = explainer.audit(options.features, frame, read_target(options, explainer), **limits)
        print(to_json(found) if options.format == "json" else in_answer(str(found)), file=out)


def _search(options: Namespace, *more: str) -> dict[str, Any]:
    names = "actionable", "max_changes", "weights", "time_limit", "work_limit", *more
    return {name: getattr(options, name) for name in names}


def _batch(
    inputs: Inputs, options: Namespace, out: TextIO, ask: Callable[[pd.DataFrame], Explanations]
) -> None:
    if options.format == "csv":
        _write_csv(inputs, out, ask, partial(with_answers, inputs.rows))
    elif options.format == "html":
        if inputs.size > MOST_REPORTED:
            raise C3GError(f"A report holds up to {MOST_REPORTED:,} rows. For more, pass --format csv.")
        rows = pd.concat(frame for _, frame in inputs.batches())
        out.write(ask(rows.set_index(options.id, drop=False) if options.id else rows).to_html())
    else:
        _write(inputs, options, out, ask)


def _write_csv(inputs: Inputs, out: TextIO, ask: Callable[..., Any], columns: Callable[..., Columns]) -> None:
    with _progress(inputs, out) as bar:
        for number, (cells, frame) in enumerate(inputs.batches()):
            write_csv(out, inputs.rows, *columns(cells, ask(frame)), header=number == 0)
            bar.update(len(cells))


def _each(inputs: Inputs, options: Namespace, out: TextIO, ask: Callable[[dict[str, Any]], Any]) -> None:
    def records(frame: pd.DataFrame) -> Iterator[dict[str, Any]]:
        return (dict(zip(frame.columns, row, strict=True)) for row in frame.itertuples(False, None))

    _write(inputs, options, out, lambda frame: map(ask, records(frame)))


def _write(
    inputs: Inputs, options: Namespace, out: TextIO, ask: Callable[[pd.DataFrame], Iterable[Any]]
) -> None:
    with _progress(inputs, out) as bar, framed(out, options.format) as write:
        for cells, frame in inputs.batches():
            names = cells[options.id] if options.id else cells.index
            for number, name, answer in zip(cells.index, names, ask(frame), strict=True):
                write(_entry(options.format, number, f"{options.id or 'Row'} {name}", answer))
                bar.update()


def _entry(kind: str, number: int, title: str, answer: Any) -> str:
    if kind == "json":
        return to_json(
            {"row": number, **({"answers": answer} if isinstance(answer, list) else answer.to_dict())}
        )
    text = in_answer("\n".join(map(str, answer if isinstance(answer, list) else [answer])))
    if kind == "html":
        return f"<h2>{escape(title)}</h2>\n<p>{escape(text)}</p>\n"
    return f"{title}:\n{textwrap.indent(text, '  ')}\n\n"


def _progress(inputs: Inputs, out: TextIO) -> tqdm:
    hidden = out.isatty() or None  # None leaves it to whether the bar would go to a terminal
    return tqdm(total=inputs.size, unit="row", delay=QUIET_SECONDS, disable=hidden, leave=False)
