"""MOODA and the clusterers that it builds on: NSGA-II searches."""
