"""The check for repeated ids and rows."""
