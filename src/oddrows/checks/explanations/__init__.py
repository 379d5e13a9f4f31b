"""The innocent explanations, which every proposal meets."""
