"""Phase 4: tune every candidate on the same folds."""
