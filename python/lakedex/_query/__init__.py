"""Runs SQL in DuckDB. A pyarrow Dataset learns only of columns and filters, so the rest is read off the syntax tree."""
