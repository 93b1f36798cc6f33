"""Rule models, and what the other searches share with them: cells, facts and the clingo driver."""
