"""The questions that have no row: pairs of regions, and audits of everybody."""
