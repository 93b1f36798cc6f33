"""Checks stored records against the model and the rules as they are now."""
