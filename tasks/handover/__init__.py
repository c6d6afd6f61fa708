"""Handing a stored version to people and systems that do not run crispflow."""
