"""From a model, rules and a question to checked findings."""
