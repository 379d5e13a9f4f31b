"""Checks of whole rows."""
