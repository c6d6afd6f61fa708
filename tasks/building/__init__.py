"""Building the table: reading it, joining and summarising related tables, deriving columns and filtering rows."""
