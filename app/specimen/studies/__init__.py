"""Experiments that say what tuning and synthetic data are worth, on the user's own data."""
