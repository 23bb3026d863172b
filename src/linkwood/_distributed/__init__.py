"""Estimators on Dask: graphs of pure tasks over blocks of rows. Dask is imported on first use."""
