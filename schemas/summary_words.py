"""The name of each summary, and a sentence that explains it. Briefs refer to summaries by these names."""

OF_THE_ROWS = {
    "count": ("{table}{when}", "How many {table} it has had{when}."),
    "days": ("days with {table}{when}", "On how many different days it has had {table}{when}."),
    "since_first": ("days since the first of the {table}", "How long ago its {table} began, in days."),
    "since_last": ("days since the last of the {table}", "How many days it has now gone without {table}."),
    "pace": (
        "share of days with {table} since the first",
        "On what share of days it has had {table}, since they began.",
    ),
    "gap": ("usual days between {table}", "The average wait from one of its days with {table} to the next."),
    "overdue": (
        "time without {table}, as a multiple of the usual wait",
        "How overdue it is: at 2, it has gone without {table} for twice as long as it usually does.",
    ),
    "age": ("days since it started", "How long it has been running without a break, in days."),
    "spells": ("times it has come back", "How often it had ended and started again."),
    "away": ("days away before it came back", "How long its latest break lasted. Blank if it has had none."),
}
UNDATED_COUNT = ("number of {table}", "How many {table} it has.")
OF_A_COLUMN = {
    "sum": ("total {column} of {table}{span}", "The sum of {column} over its {table}{when}."),
    "mean": ("mean {column} of {table}{span}", "The average {column} of its {table}{when}."),
    "min": ("lowest {column} of {table}", "The lowest {column} among its {table}{when}."),
    "max": ("highest {column} of {table}", "The highest {column} among its {table}{when}."),
    "last": ("last {column} of {table}", "The {column} of the latest of its {table}, or their average if several tie."),
    "distinct": (
        "different values of {column} in {table}",
        "How many different values {column} has in its {table}{when}.",
    ),
}
OF_A_LEVEL = {
    "sum": ("{table} with {column} '{level}'{when}", "How many of its {table}{when} had {column} '{level}'."),
    "mean": (
        "share of {table} with {column} '{level}'{span}",
        "What share of its {table}{when} had {column} '{level}'.",
    ),
    "last": (
        "last of the {table} had {column} '{level}'",
        "1 if the latest of its {table} had {column} '{level}', and 0 if not.",
    ),
}
