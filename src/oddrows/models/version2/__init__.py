"""The migration of version 2 model files."""
