"""Answers, and their sentences, tables, plots and reports."""
