"""Labelled identity documents of invented people, for testing fraud detectors."""
