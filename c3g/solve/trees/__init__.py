"""Trees, forests and boosted models."""
