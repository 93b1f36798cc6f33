"""Rule text, checked and grounded into formulas without variables."""
