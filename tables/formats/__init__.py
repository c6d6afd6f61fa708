"""From bytes to cells: a reader for each format, and the layout that they share."""
