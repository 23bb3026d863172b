"""Each module lists its `WORKS`."""
