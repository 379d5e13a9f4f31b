"""The parts of the default detector: three kinds of evidence, put on one scale."""
