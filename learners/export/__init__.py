"""A model written out as rules or as SQL."""
