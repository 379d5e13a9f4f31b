"""Columns that earn a known type from their values, and what contradicts itself within a row."""
