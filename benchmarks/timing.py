"""CPU time, with the time in the model's own `predict` kept apart from c3g's."""

import math
import sys
import time
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple
from unittest.mock import patch


class Timed(NamedTuple):
    result: Any
    own_ms: float
    predict_ms: float  # in the user's model, with the making of its input

    @property
    def total_ms(self):
        return self.own_ms + self.predict_ms


ASKING = {"ask", "records_frame"}  # the second makes the frame for a single row
_asking = [0.0]


def timed(call, *arguments, **options):
    """`predict_ms` is counted only inside `watching_predict`."""
    start, asked = time.process_time(), _asking[0]
    result = call(*arguments, **options)
    total, asked = time.process_time() - start, _asking[0] - asked
    return Timed(result, 1000 * (total - asked), 1000 * asked)


@contextmanager
def watching_predict():
    """Times the functions through which c3g asks a model, in each module that has imported them."""
    with ExitStack() as patches:
        for module in [module for name, module in sys.modules.items() if name.startswith("c3g.")]:
            for name in ASKING & vars(module).keys():
                patches.enter_context(patch.object(module, name, watched(getattr(module, name))))
        yield


def watched(function):
    """The function, with its time counted as the model's."""

    def counted(*arguments, **options):
        start = time.process_time()
        try:
            return function(*arguments, **options)
        finally:
            _asking[0] += time.process_time() - start

    return counted


class Watched:
    """A classifier to give to a peer, so that the peer's time in it is counted apart too."""

    def __init__(self, model):
        self.predict, self.predict_proba = watched(model.predict), watched(model.predict_proba)


def span(values):
    """The least and the greatest of the finite values, as text."""
    finite = sorted(value for value in values if math.isfinite(value))
    ends = [f"{value:,.0f}" if value >= 10 else f"{value:.2g}" for value in finite[:1] + finite[-1:]]
    return " to ".join(dict.fromkeys(ends))
