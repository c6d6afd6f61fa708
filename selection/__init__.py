"""Choosing a model without the holdout: datasets, splits, folds, trials, tuning and the vote."""
