"""Bisection ends at the very float where a test changes."""

import numpy as np
import pytest

from c3g.models.bisection import LARGEST, last_alike

EDGES = np.array([-LARGEST, -3.7e20, -1.0, -5e-324, 0.0, 1e-300, 0.1, 2.0**53, np.nextafter(LARGEST, 0)])


@pytest.mark.parametrize("at_once", [1, 40, 5000])
def test_it_finds_each_edge_however_many_values_it_tries_at_once(at_once):
    first, last = np.full(len(EDGES), -LARGEST), np.full(len(EDGES), LARGEST)
    first[1], last[1] = EDGES[1], np.nextafter(EDGES[1], 0)
    assert last_alike(lambda values: values <= EDGES, first, last, at_once).tolist() == EDGES.tolist()
