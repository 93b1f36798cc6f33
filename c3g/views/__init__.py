"""The result classes that print and plot: each joins data from `results` to its rendering."""
