"""Checks on what holds between columns: equations, dependencies and orders."""
