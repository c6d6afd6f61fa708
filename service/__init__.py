"""Scoring over HTTP, with no Prefect."""
