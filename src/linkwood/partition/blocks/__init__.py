"""k-means on Dask: each pass runs the kernels of `means` on every block, and adds up."""
