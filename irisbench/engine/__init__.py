"""Plan -> predictions: one worker function, run on this machine or on a Dask cluster."""
