"""Prepare rows, keep what was fitted, and use it on new rows."""
