"""DBSCAN on Dask: the rows are sorted into cells of space, which exchange their halos."""
