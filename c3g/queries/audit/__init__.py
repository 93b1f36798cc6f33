"""Whether a change to some features alone can change the outcome: for given rows, or for anybody."""
