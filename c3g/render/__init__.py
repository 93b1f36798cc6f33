"""Text, plots and HTML, made from the data in `results`."""
