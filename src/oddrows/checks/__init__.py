"""The default detector: checks propose, explanations excuse, and the verdict decides."""
