"""Pairs of a refused and an accepted region, found without a row."""
