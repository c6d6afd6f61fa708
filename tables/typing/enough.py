"""How many cells are enough to go by. Every rule of typing uses these, and has no cut-off of its own for them."""

STRAY_SHARE = 0.05  # up to this share of a column's cells may go against what the others show
LEAST_HABIT_ROWS = 3  # a way of writing that fewer rows have is a slip
FEW_VALUES = 10  # so few different values may be the levels of a scale
MANY_VALUES = 20  # so many show a measurement, and where its values end
FAR_YEARS = 5  # beyond a column's other dates, or beyond today
