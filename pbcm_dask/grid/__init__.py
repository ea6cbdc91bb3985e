"""Labelled, lazy and checkpointed results: the layer that knows xarray, Dask and Zarr."""
