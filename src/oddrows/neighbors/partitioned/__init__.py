"""Exact searches across the borders of partitions on disk."""
