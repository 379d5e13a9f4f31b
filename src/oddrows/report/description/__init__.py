"""What `describe` says of a table or a model."""
