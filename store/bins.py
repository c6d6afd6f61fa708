from ..judging.bins import bin_count, fit_bins  # noqa: F401
