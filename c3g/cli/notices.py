"""`c3g notice`."""

from __future__ import annotations

import re
from argparse import Namespace
from pathlib import Path
from unicodedata import normalize

from c3g.cli.inputs import read_inputs
from c3g.cli.output import new_folder, note
from c3g.cli.questions import plan_options
from c3g.results.wording import counted

JINJA_SUFFIXES = ".j2", ".jinja", ".jinja2"
LONGEST_ID = 60  # characters of it in a file's name


def notice(options: Namespace) -> None:
    template = options.template or options.format
    suffix, written = _suffix(template), 0
    with new_folder(options.output) as folder:
        inputs = read_inputs(options, whole_data=True)
        keywords = {
            "template": template,
            "fields": dict(options.field),
            "k": options.k,
            **plan_options(options),
        }
        digits = len(str(inputs.rows.size))
        for cells, frame in inputs.batches():
            letters = inputs.explainer.notices(frame, inputs.target, **keywords)
            for number, letter in zip(letters.index, letters, strict=True):
                name = _file_name(f"{number:0{digits}}", cells.at[number, options.id] if options.id else "")
                Path(folder, name + suffix).write_text(letter, encoding="utf-8", errors="backslashreplace")
            written += len(letters)
    accepted = counted(inputs.size - written, "row")
    note(f"Wrote {counted(written, 'notice')} to {options.output}, and none for the {accepted} accepted.")


def _file_name(number: str, identifier: str) -> str:
    """The row's number keeps names apart, and comes first, so that no id can name a device or a folder."""
    words = re.findall("[A-Za-z0-9]+", normalize("NFKD", identifier).encode("ascii", "ignore").decode())
    return "-".join([number, *words])[: len(number) + 1 + LONGEST_ID]


def _suffix(template: str | Path) -> str:
    """That of the template: letter.html.j2 gives .html."""
    path = Path("notice.html" if template == "html" else template)
    return (path.with_suffix("") if path.suffix.lower() in JINJA_SUFFIXES else path).suffix or ".txt"
