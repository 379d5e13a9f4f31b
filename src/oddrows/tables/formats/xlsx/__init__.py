"""The inside of an xlsx package: what the reading library leaves out, and edits in place."""
