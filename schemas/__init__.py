"""What data must look like: the brief, the contract, findings and results."""

from .brief import Brief, Weights
from .contract import Contract
from .errors import BadInput, RejectedBatch
from .findings import Finding

__all__ = ["BadInput", "Brief", "Contract", "Finding", "RejectedBatch", "Weights"]
