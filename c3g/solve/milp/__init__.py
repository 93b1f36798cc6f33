"""Rules and models whose numbers depend on each other."""
