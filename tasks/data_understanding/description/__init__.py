"""The description of a table, for the report."""
