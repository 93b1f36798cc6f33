"""Learning decision rules and candidate causal rules from data."""
