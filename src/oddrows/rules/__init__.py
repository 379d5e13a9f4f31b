"""Rules: one type, whether they are learned from a table, declared by its owner or forbidden."""
