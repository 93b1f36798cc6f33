"""Mixed-integer linear programming (MILP) with HiGHS: linear models, and arithmetic across features."""
