"""What a search may spend: time on the clock, and work."""

from __future__ import annotations

import time
from math import inf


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

    def spend(self, work: float) -> None:
        self.work -= work
        if self._parent is not None:
            self._parent.spend(work)

    def share(self, fraction: float, most_work: float = inf) -> Budget:
        """A part of what is left. The work that it spends is spent here too."""
        return Budget(self.seconds * fraction, min(self.work * fraction, most_work), self)
