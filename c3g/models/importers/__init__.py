"""Turns fitted models into the neutral forms. Each library has one module, loaded with its first model."""
