"""From cells to typed columns. `inference` learns each Column, and `reader` applies it, in training and scoring."""
