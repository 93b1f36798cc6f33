"""`c3g verify`."""

from __future__ import annotations

import codecs
import json
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from c3g.cli.flags import in_verification
from c3g.cli.inputs import read_explainer
from c3g.cli.output import framed, output_of, to_json
from c3g.errors import C3GError
from c3g.explainer import Explainer
from c3g.results.verification import Verification
from c3g.results.wording import counted

RECORDS_AT_ONCE = 2000
NEED_WHOLE_DATA = "plan", "principal_reasons"


def verify(options: Namespace) -> bool:
    """Whether some record does not hold."""
    total, failed, unchecked = 0, 0, Counter[str]()
    with output_of(options, options.records) as out:
        with framed(out, options.format) as write:
            for total, (row, found) in enumerate(_verifications(options), 1):
                failed += not found.ok
                unchecked.update(found.unchecked)
                if options.format == "json":
                    write(to_json({"record": total, "row": row, **found.to_dict()}))
                elif not found.ok:
                    name = f"Record {total}" + f" (row {row})" * (row is not None)
                    write(in_verification(f"{name}: {' '.join(found.problems)}\n"))
        if options.format == "text":
            verb = "holds" if total - failed == 1 else "hold"
            print(f"{total - failed:,} of {counted(total, 'record')} {verb}.", file=out)
            for what, count in unchecked.items():
                print(in_verification(f"Not checked for {counted(count, 'record')}: {what}"), file=out)
    return failed > 0


def _verifications(options: Namespace) -> Iterator[tuple[Any, Verification]]:
    records, explainer = chain.from_iterable(map(_flattened, _documents(options.records))), None
    while block := list(islice(records, RECORDS_AT_ONCE)):
        rows, stored = zip(*block, strict=True)
        explainer = explainer or _explainer_for(stored[0], options)
        found: Any = explainer.verify(stored)
        yield from zip(rows, found, strict=True)
    if explainer is None:
        raise C3GError(f"{options.records} holds no records, so there is nothing to verify.")


def _explainer_for(record: Any, options: Namespace) -> Explainer:
    """It is made as it was for the question that the record answers."""
    made = _part(record, "provenance")
    if made.get("data") and options.data is None:
        raise C3GError("Pass the --data that the records were made with, or else their file of rows.")
    if _part(made, "limits").get("weights") == options.weights:
        options.weights = {}  # the record brings them itself
    return read_explainer(options, whole_data=made.get("question") in NEED_WHOLE_DATA)[0]


def _part(record: Any, key: str) -> dict[str, Any]:
    part = record.get(key) if isinstance(record, dict) else None
    return part if isinstance(part, dict) else {}


def _flattened(document: Any, row: Any = None) -> Iterator[tuple[Any, Any]]:
    """Each record, after its row's number. A batch, and a row's alternatives, hold theirs under "answers"."""
    if isinstance(document, dict):
        row = document.get("row", row)
        document = document if "provenance" in document else document.get("answers", document)
    if isinstance(document, list):
        for each in document:
            yield from _flattened(each, row)
    else:
        yield row, document


def _documents(path: Path) -> Iterator[Any]:
    """A file with a record on each line, as c3g writes it, is read a line at a time."""
    with path.open("rb") as file:
        head = [line.removeprefix(codecs.BOM_UTF8) for line in islice(file, 2)]
        is_list = bool(head) and head[0].strip() == b"["
        first = b"".join(head[is_list:][:1])
        if not (first.startswith(b'{"') and first.rstrip(b", \r\n").endswith(b"}")):
            yield _parsed(b"".join(chain(head, file)), path, 1)
            return
        for number, line in enumerate(chain(head[is_list:], file), 1 + is_list):
            if is_list and line.strip() == b"]":
                is_list = False
            elif line.strip():
                yield _parsed(line.rstrip(b", \r\n"), path, number)
        if is_list:
            raise C3GError(f"{path} is cut short: its list of records does not end.")


def _parsed(content: bytes, path: Path, first_line: int) -> Any:
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        raise C3GError(f"{path}:{line}: This is not JSON. Pass what `--format json` has written.") from None
