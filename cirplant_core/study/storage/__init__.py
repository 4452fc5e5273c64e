"""Where a study and its answers are kept: in a folder or in PostgreSQL."""
