"""The command line. A command's libraries are imported only once its arguments are known to be right."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from pkgutil import resolve_name

from c3g.cli.flags import FLAGS
from c3g.cli.options import parse
from c3g.errors import C3GError

REFUTED, FAILED = 1, 2  # a record does not hold; the command could not run
INTERRUPTED, PIPE_CLOSED = 130, 141  # what a shell reports for those signals


def main(argv: Sequence[str] | None = None) -> int:
    try:
        options = parse(sys.argv[1:] if argv is None else argv)
        is_refuted = resolve_name(options.run)(options)
        sys.stdout.flush()
    except C3GError as error:
        return _fail(error.renaming(FLAGS))
    except KeyboardInterrupt:
        print("c3g: interrupted", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:
        # Python flushes once more on its way out, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.")
    return REFUTED if is_refuted else 0


def _fail(message: str) -> int:
    print(f"c3g: {message}", file=sys.stderr)
    return FAILED
