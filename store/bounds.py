from ..judging.bounds import bins_by_row, low_and_high  # noqa: F401
