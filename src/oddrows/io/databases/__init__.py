"""Queries and other rows that arrive only once."""
