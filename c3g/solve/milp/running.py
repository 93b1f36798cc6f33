"""Runs HiGHS on the side, so that the time limit and Ctrl-C need not wait for it to look at its clock."""

from __future__ import annotations

import time
from threading import Event, Thread
from typing import Any

import highspy
import numpy as np

GRACE = 0.05  # seconds past its own limit


class Run:
    """`ended` is false if HiGHS overran. It stops when it can, and only `point` and `bound` are known."""

    def __init__(self, solver: highspy.Highs, seconds: float) -> None:
        self.solver, self.bound = solver, -np.inf
        self.point: np.ndarray | None = None
        self._unwanted = False
        solver.setOptionValue("time_limit", seconds)
        solver.cbMipImprovingSolution += self._improved
        solver.cbMipInterrupt += self._polled
        ended = Event()
        try:
            Thread(target=self._solve, args=(ended,)).start()
            # In short waits, because on Windows Ctrl-C does not end one.
            deadline = time.monotonic() + seconds + GRACE
            while not ended.wait(GRACE) and time.monotonic() < deadline:
                pass
            self.ended = ended.is_set()
        finally:
            self._unwanted = True

    def _solve(self, ended: Event) -> None:
        try:
            self.solver.run()
        finally:
            ended.set()

    def _improved(self, event: Any) -> None:
        self.point = np.array(event.data_out.mip_solution)

    def _polled(self, event: Any) -> None:
        self.bound = event.data_out.mip_dual_bound
        if self._unwanted:
            event.interrupt()
