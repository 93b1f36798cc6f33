"""Models that are written as rules: reading, evaluating and printing them."""
