"""Spikes, stuck stretches and gaps, in tables whose rows have an order in time."""
