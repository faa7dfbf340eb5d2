"""Judges labelled sets."""
