"""Segments: k-means for numbers, and k-medoids on Gower distance for mixed columns."""

from .segmenter import Segmenter

__all__ = ["Segmenter"]
