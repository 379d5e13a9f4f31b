"""Checks on numbers: placeholders, extremes, and values that their row contradicts."""
