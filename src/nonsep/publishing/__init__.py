"""The summary, the report, tables and exports."""
