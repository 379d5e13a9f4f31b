"""Checks on text: typos, rare shapes and garbled characters."""
