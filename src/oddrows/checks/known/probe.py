"""A quick look at a column, which spares most tables the work of testing it for a known type."""

from oddrows.rules.sample import Sample

#: A column's first rows in the sample show which types are worth a test.
PROBED_ROWS = 100


def probed_words(sample: Sample, name: str) -> list[str]:
    """The first cells of a column of text that are not blank."""
    text = sample.batch.text(name)
    codes = text.codes[~text.is_blank[text.codes]]
    return list(text.distinct.take(codes[:PROBED_ROWS]).to_pylist())
