"""What the formats of plain text share."""
