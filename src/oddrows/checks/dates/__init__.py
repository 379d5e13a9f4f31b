"""Checks on dates and times, and on the spans between them."""
