"""From a source's Arrow batches to the column store: roles, parsing and scaling."""
