"""Scores, the choice of k, profiles, support and comparisons: data, no drawing."""
