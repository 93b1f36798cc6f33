"""What the questions find, as data. `render` turns it into text, plots and HTML."""
