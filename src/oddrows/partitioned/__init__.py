"""The same steps over pieces on disk, run by threads or by Dask."""
