"""Reading and writing tables, choosing their columns and scaling them."""
