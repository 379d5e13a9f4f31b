"""A package, so that Dask workers import it and not a dependency's folder of the same name."""
