"""The holdout and the folds."""
