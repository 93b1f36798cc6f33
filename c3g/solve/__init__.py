"""The search: cells, facts, the solvers, and one module for each kind of question."""
