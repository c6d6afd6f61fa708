"""Judging a batch against what a model was trained on."""
