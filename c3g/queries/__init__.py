"""The questions about one row, each built on the searches or on applying interventions."""
