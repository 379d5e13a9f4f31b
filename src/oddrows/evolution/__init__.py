"""NSGA-II searches for clusters, and for subspaces in which rows deviate."""
