"""Phase 5: choose by the business score, open the holdout, and decide."""
