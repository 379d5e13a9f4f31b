"""The one loop: plan, fit or load, score in batches, and cut."""
