"""Version 1 of the model format. It is frozen: its files must give the same scores for good."""
