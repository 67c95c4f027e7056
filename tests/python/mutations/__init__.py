"""Seeded mutations of valid graphs, to compare hugrun's verdicts with upstream's."""
