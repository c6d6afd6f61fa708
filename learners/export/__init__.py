"""A model written out as rules."""
