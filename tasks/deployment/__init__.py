"""Phase 6: refit, store a version, promote it, and write the report."""
