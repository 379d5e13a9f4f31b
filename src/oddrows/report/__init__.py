"""Show what was found: a page, a notebook table and a figure, each from plain data."""
