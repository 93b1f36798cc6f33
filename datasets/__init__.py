"""Public data sets, with their credit and their rules."""
