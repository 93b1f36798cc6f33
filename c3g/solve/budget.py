"""What a search may spend: time on the clock, and work."""

from __future__ import annotations

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from math import inf
from typing import TypeVar

Result = TypeVar("Result")
POLL = 0.05  # seconds between looks at the clock; on Windows, Ctrl-C does not end a wait


class Exhausted(Exception):
    """The budget is spent. A back end catches this, and returns what it has."""


class Budget:
    """Work is counted and not timed, so a search that only work limits can be repeated exactly.

    Each back end scales its own count so that one unit of work takes about a second.
    """

    def __init__(self, seconds: float = inf, work: float = inf, parent: Budget | None = None) -> None:
        self.deadline = time.monotonic() + seconds
        self.work = work  # that is left
        self._parent = parent

    @property
    def seconds(self) -> float:
        return self.deadline - time.monotonic()

    @property
    def exhausted(self) -> bool:
        return self.work <= 0 or time.monotonic() >= self.deadline

    def check(self) -> None:
        if self.exhausted:
            raise Exhausted

    def wait_for(self, job: Future[Result]) -> Result:
        """The result of `in_background`. If the deadline comes first, the job goes on for a later call."""
        while not job.done():
            if self.seconds <= 0:
                raise Exhausted
            wait([job], min(self.seconds, POLL))
        return job.result()

    def spend(self, work: float) -> None:
        self.work -= work
        if self._parent is not None:
            self._parent.spend(work)

    def share(self, fraction: float, most_work: float = inf) -> Budget:
        """A part of what is left. The work that it spends is spent here too."""
        return Budget(self.seconds * fraction, min(self.work * fraction, most_work), self)


def in_background(work: Callable[[], Result]) -> Future[Result]:
    """Starts work that cannot be interrupted, so that neither a deadline nor Ctrl-C need wait for it."""
    return ThreadPoolExecutor(1).submit(work)
