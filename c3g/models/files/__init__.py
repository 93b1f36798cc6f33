"""Reads models from files."""
