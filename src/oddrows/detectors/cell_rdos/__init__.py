"""Cell-RDOS: the grid, the bounds and the refinement."""
