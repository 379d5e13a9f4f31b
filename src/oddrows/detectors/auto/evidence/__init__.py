"""Three kinds of evidence, put on one scale."""
