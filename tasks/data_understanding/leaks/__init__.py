"""Leaks: inputs that restate the target, and inputs that may have been recorded after it."""

from .search import look_for_leaks

__all__ = ["look_for_leaks"]
