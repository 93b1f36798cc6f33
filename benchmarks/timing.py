"""CPU time, with the time in the model's own `predict` kept apart from c3g's."""

import sys
import time
from contextlib import contextmanager
from typing import Any, NamedTuple
from unittest.mock import patch


class Timed(NamedTuple):
    result: Any
    own_ms: float
    predict_ms: float  # in the user's model, with the making of its input

    @property
    def total_ms(self):
        return self.own_ms + self.predict_ms


_asking = [0.0]


def timed(call, *arguments, **options):
    """`predict_ms` is counted only inside `watching_predict`."""
    start, asked = time.process_time(), _asking[0]
    result = call(*arguments, **options)
    total, asked = time.process_time() - start, _asking[0] - asked
    return Timed(result, 1000 * (total - asked), 1000 * asked)


@contextmanager
def watching_predict():
    """c3g asks a model through one function, which is timed in each module that has imported it."""
    import c3g.explainer
    from c3g.models.targets import ask

    def watched(*arguments):
        start = time.process_time()
        try:
            return ask(*arguments)
        finally:
            _asking[0] += time.process_time() - start

    users = [module for name, module in sys.modules.items() if name.startswith(c3g.__name__)]
    patches = [patch.object(module, "ask", watched) for module in users if vars(module).get("ask") is ask]
    for each in patches:
        each.start()
    try:
        yield
    finally:
        for each in patches:
            each.stop()
