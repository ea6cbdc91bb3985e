"""Starting Dask clusters, on this machine or on a job queue."""
