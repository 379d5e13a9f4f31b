"""One file a method: neighbours in, scores out. Higher is odder."""
