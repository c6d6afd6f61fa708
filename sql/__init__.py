"""A stored model as one query over the raw tables, which gives what `score` does or is refused."""
