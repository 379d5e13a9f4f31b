"""Arrow's own files, which include Feather, and ORC."""
