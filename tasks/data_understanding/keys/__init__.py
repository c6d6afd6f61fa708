"""Keys and copies: the rows that belong together, and what tells one row from another."""
