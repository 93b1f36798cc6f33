"""Follows each raw column through the transformers that stand before an estimator."""
