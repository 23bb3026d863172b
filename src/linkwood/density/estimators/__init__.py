"""The density estimators that take any metric."""
