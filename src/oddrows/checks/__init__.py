"""The default detector: independent checks and one combiner."""
