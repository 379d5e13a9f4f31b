"""The exact neighbour engine: locations, tree, graph and rank counting."""
