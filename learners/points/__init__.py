"""The machinery of the `points` family: curves cut into bins, and the printed card."""
