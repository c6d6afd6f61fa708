"""A stored model as one query over the raw tables, which gives what `score` does or is refused."""

from .model import model_query

__all__ = ["model_query"]
