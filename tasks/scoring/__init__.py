"""Scoring batches into files."""
