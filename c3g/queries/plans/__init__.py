"""Plans: counterfactuals under drafted rules, with a margin against the model's noise."""
