"""Slow, plain NumPy definitions, written from docs/methods.md. They share nothing with src."""
