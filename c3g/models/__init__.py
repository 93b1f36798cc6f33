"""Neutral forms of models, and one importer for each library."""
