"""Comparing a batch with what a model was trained on."""
