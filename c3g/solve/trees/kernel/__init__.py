"""Plain loops over arrays of records, which numba compiles. `branch_and_bound.py` is the place to start."""
