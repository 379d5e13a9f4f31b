"""Workbooks, which are edited inside their package."""
