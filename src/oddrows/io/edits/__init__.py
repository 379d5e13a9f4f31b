"""What the editors of all formats share."""
