"""The back end for tree ensembles: branch and bound over boxes of actions, compiled by numba in `kernel/`."""
