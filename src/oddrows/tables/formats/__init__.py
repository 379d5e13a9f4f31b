"""One file a format: how it is read, and how its rows are handed back."""
