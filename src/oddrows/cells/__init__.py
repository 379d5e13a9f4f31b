"""Grids of weighted cells."""
