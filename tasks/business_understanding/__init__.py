"""Phase 1: fix the goals before any row is seen."""
