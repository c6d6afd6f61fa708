"""A table in a database as the place for scores."""

from ...schemas.brief import ScheduleSettings
from ...schemas.errors import BadInput
from ...tables.database_output import ScoreTable, names_database


def requested_table(output: str | None, table: str | None, project: str) -> ScoreTable | None:
    """Of --output and --table. None where the output is a file."""
    if output and names_database(output):
        return ScoreTable(output, table or f"{project.replace('.', '_')}_scores")
    if table is not None:
        raise BadInput("--table needs a database URL as the --output, such as sqlite:///scores.db.")
    return None


def scheduled_table(schedule: ScheduleSettings, project: str) -> ScoreTable | None:
    if (schedule.output or schedule.table) and not names_database(schedule.output or ""):
        raise BadInput("schedule.output must be a database URL, such as postgresql://user:${PASSWORD}@host/name.")
    return requested_table(schedule.output, schedule.table, project)
