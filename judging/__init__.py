"""Judging a batch against what a model was trained on: its odd rows, and the faults for which it is refused."""
