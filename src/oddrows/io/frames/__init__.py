"""Callers' own tables."""
