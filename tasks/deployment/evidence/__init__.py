"""The statistics of the report, all from the holdout. They describe the choice and never steer it."""

from .gather import gather_evidence

__all__ = ["gather_evidence"]
